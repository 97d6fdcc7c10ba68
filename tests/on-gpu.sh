#!/usr/bin/env bash
# The tests that need a GPU. Give it the unpacked `cargo xtask dist` archive:
#     tests/on-gpu.sh rust-cuda-samples [basics] [performance] [features] [applications] [more_applications] [beyond] [machine_learning]
# It uses compute-sanitizer, NVIDIA's libraries, Open MPI and OpenGL, and 100 GB of the host's memory and 80 GB of the device's.
set -uo pipefail
top=$(realpath "${1:?the folder of the unpacked archive}")
export PATH="$top/bin/linux/release:$top/tools:$PATH" CUDA_SAMPLES_DEVICE=gpu
gpus=$(nvidia-smi -L | wc -l)

# expect TEXT COMMAND...: the command's output must contain the text.
expect() {
    local text=$1 began=$SECONDS output
    shift
    output=$("$@" 2>&1)
    if grep -qF -- "$text" <<<"$output"; then
        printf 'ok %4d s  %s\n' $((SECONDS - began)) "$*"
    else
        printf 'FAILED  %s\n%s\n' "$*" "$(tail -n 30 <<<"$output")"
    fi
}

# Starts an `expect`, eight at a time: most of a short run is the driver starting.
start() {
    while (($(jobs -r | wc -l) >= 8)); do wait -n; done
    expect "$@" &
}

passes() { start 'Result = PASS' timeout 300 "$@"; }

is_clean() {
    local tools='memcheck racecheck'
    [[ $1 == cdp* ]] && tools=memcheck # racecheck does not support dynamic parallelism
    for tool in $tools; do
        # racecheck reports hazards inside two of cuSPARSE's own kernels, which no caller can avoid.
        [[ $tool$1 == racecheckconjugateGradient* ]] &&
            tool+=' --kernel-name-exclude=kns=csrmv_v3_kernel --kernel-name-exclude=kns=csrilu02_analysis'
        start "is clean" sh -c 'timeout 300 compute-sanitizer --error-exitcode=1 "$@" && echo is clean' - --tool=$tool "$@"
    done
}

same_hits() {
    for threads in 32 128 1024; do
        MC_EstimatePi "$@" --block-size=$threads | grep 'Points inside'
    done | uniq -c
}

same_on_the_emulator() {
    for device in gpu cpu; do
        MC_EstimatePi "$@" --device=$device | grep 'Points inside'
    done | uniq -c
}

basics() {
    # With one GPU, the two samples that need a pair are waived.
    expect " $((gpus > 1 ? 0 : 2)) waived, 0 failed" "$top/run-all"
    passes selftest
    passes conformance
    start '100%s %d%n é 2.50 from thread 3' selftest
    start "$(printf -- '-%.0s' {1..297})end" selftest
    start 'tid() != 5 (left: 5, right: 5)' selftest --fail=assertion
    start 'CUDA_SAMPLES_DEBUG=1' selftest --fail=index
    start "instruction: 'nonsense'" selftest --fail=ptx
    # The twins that the sanitizer passes are right here, and the driver refuses what the emulator does.
    while IFS=$'\t' read -r name report _; do
        [[ $name == peer-* ]] && continue # these need three devices, of which only two are linked
        [[ $name == hopper-* && $(deviceQuery) != *Hopper* ]] && continue
        passes mistakes --name="$name" --fixed
        if [[ $report == error* ]]; then start "$report" mistakes --name="$name"; fi
    done < <(mistakes | grep $'\t')

    for size in 1 31 33 1000; do passes matrixMul --quick --kernel=all --size=$size; done
    # M, K and N: unequal, thin, past a grid's y limit, and each matrix in turn past 2^31 elements.
    for shape in '257 12 260' '129 1001 67' '1 100000 1' '3000001 3 2' '5 4 3000000' \
        '46400 9 46401' '33000 66000 4'  '3 66000 33000'; do
        read -r m k n <<<"$shape"
        passes matrixMul --quick --kernel=all -hA="$m" -wA="$k" -wB="$n"
    done

    for variant in P Q InlineP InlineQ; do
        for precision in single double; do
            passes MC_EstimatePi$variant --quick --precision=$precision --sims=1
            start '3 Points inside' same_hits --quick --variant=$variant --precision=$precision --sims=9000000001
            start '2 Points inside' same_on_the_emulator --variant=$variant --precision=$precision --sims=3000001
            is_clean MC_EstimatePi$variant --quick --precision=$precision
        done
    done
    passes MC_EstimatePiInlineP --quick --sims=1e12
    passes MC_EstimatePiInlineQ --quick --sims=1e12
    passes MC_EstimatePiInlineQ --quick --sims=1e12 --precision=double
    passes MC_EstimatePiP --quick --sims=1e12

    for flags in --mode=shmoo '--memory=pageable --cputiming' '--wc --csv --device=all'; do
        passes bandwidthTest --quick $flags
    done

    for sample in vectorAdd template bandwidthTest selftest; do is_clean $sample --quick; done
    is_clean --require-cuda-init=no deviceQuery
    is_clean matrixMul --quick --kernel=all
    is_clean matrixMul --quick --kernel=all -hA=131 -wA=37 -wB=259
}

performance() {
    for seed in 1 2 3; do passes properties --seed=$seed; done
    is_clean properties --quick

    for shape in '1 1 1' '131 37 259' '1000 1000 1000'; do
        read -r m k n <<<"$shape"
        passes matrixMul --quick --kernel=all --precision=double -hA="$m" -wA="$k" -wB="$n"
    done
    is_clean matrixMul --quick --kernel=all --precision=double

    for n in 1 12289 30000001; do
        for type in int float double; do passes reduction --quick --kernel=all --type=$type --n=$n; done
        passes scan --quick --kernel=all --n=$n
        passes histogram --quick --kernel=all --n=$n --data=skewed
        for flags in '' '--keysonly --keybits=3' --float; do passes radixSortThrust --quick --kernel=all --n=$n $flags; done
    done
    for size in '1 1' '1 5000000' '5000000 1' '4099 1025'; do
        passes transpose --quick --kernel=all -dimX="${size% *}" -dimY="${size#* }"
    done
    for sample in reduction scan histogram transpose radixSortThrust; do is_clean $sample --quick --kernel=all; done
    is_clean radixSortThrust --quick --keysonly --float --n=30001

    for n in 1 12289 30000001; do
        passes cubDeviceTransform --quick --n=$n
        passes cubDeviceFind --quick --n=$n --queries=$n --position=$((n - 1))
        for segments in 1 1000 5000001; do passes cubDeviceSegmentedScan --quick --n=$n --segments=$segments; done
    done
    for sample in cubDevice{Transform,Find,SegmentedScan}; do is_clean $sample --quick; done

    # Odd sides, thin ones, and more tiles than there are persistent blocks.
    for sample in {cuda,bf16,tf32,dmma,imma}TensorCoreGemm 'cudaTensorCoreGemm --type=fp8'; do
        for shape in '1 1 1' '257 1001 131' '3 5 200001' '4099 2301 70'; do
            read -r m n k <<<"$shape"
            passes $sample --quick --kernel=all --m="$m" --n="$n" --k="$k"
        done
        passes $sample --quick --kernel=all --m=33 --n=17 --k=1000001
        is_clean $sample --quick --kernel=all
    done
    passes matrixMul --quick --kernel=all -hA=33 -wB=17 -wA=1000001
    wait

    # Past 2^32 elements, or for the others past 2^31.
    passes reduction --quick --kernel=all --n=4300000001
    passes histogram --quick --kernel=per-lane --n=4300000001 --data=constant
    passes scan --quick --kernel=all --n=2150000001
    passes transpose --quick --kernel=all -dimX=46401 -dimY=46400
    passes radixSortThrust --quick --keysonly --n=2150000001
    passes cudaTensorCoreGemm --quick --kernel=all --m=46401 --n=46401 --k=9
}

# ratio_over LEAST A B SAMPLE: the sample's metric A must be over LEAST times its metric B.
ratio_over() {
    local json
    json=$("$4" --json) || return
    metric() { grep -oP "\"name\":\"$1\",\"unit\":\"\w+\",\"value\":\K[^}]+" <<<"$json"; }
    awk "BEGIN { ratio = $(metric "$2") / $(metric "$3"); print ratio, (ratio > $1 ? \"is enough\" : \"is too low\") }"
}

features() {
    # These are about time, so nothing else runs beside them.
    wait
    expect 'is enough' ratio_over 1.3 one_stream streams simpleStreams
    expect 'is enough' ratio_over 1 'one by one' 'captured graph' simpleCudaGraphs
    expect 'is enough' ratio_over 1.5 'find, no match time' 'find, a match time' cubDeviceFind

    for sample in simplePrintf simpleTemplates inlinePTX clock fp16ScalarProduct scalarProd alignedTypes \
        simpleAtomicIntrinsics simpleVoteIntrinsics warpAggregatedAtomicsCG threadFenceReduction \
        reductionMultiBlockCG asyncAPI simpleStreams simpleCallback simpleZeroCopy simpleOccupancy \
        streamOrderedAllocation simpleCudaGraphs simpleMultiGPU simpleTexture; do
        is_clean $sample --quick
    done
    for sample in simpleCooperativeGroups binaryPartitionCG shfl_scan simpleAWBarrier globalToShmemAsyncCopy \
        FunctionPointers newdelete LargeKernelParameter ptxjit simple{Texture3D,SurfaceWrite,MultiCopy,HyperQ} \
        simple{Layered,Cubemap,PitchLinear}Texture bindlessTexture StreamPriorities simpleAttributes threadMigration \
        cudaOpenMP UnifiedMemoryPerf systemWideAtomics vectorAddMMAP cudaCompressibleMemory simpleIPC memMapIPCDrv \
        streamOrderedAllocationIPC jacobiCudaGraphs graph{MemoryNodes,MemoryFootprint,ConditionalNodes} \
        cudaGraphsPerfScaling cdp{SimplePrint,SimpleQuicksort,AdvancedQuicksort,BezierTessellation,Quadtree}; do
        is_clean $sample --quick
    done
    passes cdpAdvancedQuicksort --size=1e7
    for way in compare assert panic index; do passes simpleAssert --fail=$way; done
    for flag in --multipass --cpufinal; do passes threadFenceReduction $flag; done
    for sample in simpleStreams simpleZeroCopy; do passes $sample --quick --use_generic_memory; done
    passes simpleStreams --quick -sync_method=4 -use_cuda_malloc_host
    passes simpleTexture --quick --width=1 --height=1
    passes simpleTexture --quick --width=3001 --height=17
    passes simpleTexture --quick --width=4001 --height=3003 --angle=-2
}

applications() {
    for sample in nbody FDTD3d conjugateGradientMultiBlockCG Mandelbrot volumeRender SobelFilter boxFilter \
        bilateralFilter convolutionSeparable BlackScholes binomialOptions MC_SingleAsianOptionP mergeSort \
        sortingNetworks fastWalshTransform; do
        is_clean $sample --quick
    done
    for sample in Mandelbrot volumeRender SobelFilter boxFilter bilateralFilter convolutionSeparable; do
        for size in '1 1' '1001 333'; do passes $sample --quick --width="${size% *}" --height="${size#* }"; done
    done
    passes nbody --compare --fp64
    passes nbody --benchmark --numbodies=2000000
    passes nbody -hostmem -numbodies=5000 -compare
    passes SobelFilter --quick -mode=0 -file=ref_orig.pgm
    passes SobelFilter --quick -mode=1 --width=4097 --height=333
    passes SobelFilter --quick --scale=1e-45
    passes volumeRender --quick --size=256
    passes nbody --numbodies=3 --i=3000
    passes FDTD3d --quick --radius=10 --dimx=1 --dimy=130
    passes Mandelbrot --quick --mode=julia --fp64
    passes Mandelbrot --quick --xOff=-0.743643887037151 --yOff=0.131825904205330 --scale=1e-10 --iterations=9000
    passes boxFilter --quick --radius=1000 --passes=2
    passes bilateralFilter --quick --radius=25 --difference=0.001
    for sample in BlackScholes binomialOptions MC_SingleAsianOptionP; do
        passes $sample --quick --spot=1e6 --strike=0.01 --rate=-0.2 --volatility=3 --time=50
        passes $sample --quick --rate=0 --volatility=1e-4 --time=1e-4
    done
    passes binomialOptions --quick --spot=100 --strike=0.01
    passes binomialOptions --quick --spot=11.9338 --strike=14.8735 --rate=1 --volatility=0.0351 --time=0.2257
    passes BlackScholes --spot=100000 --strike=99999.5043 --rate=0 --volatility=0.0001 --time=0.0002283105
    passes MC_SingleAsianOptionP --spot=100 --strike=100 --rate=0.05 --volatility=3 --time=10
    passes MC_SingleAsianOptionP --quick --precision=double --sims=1e7
    passes mergeSort --quick --n=50000001
    for network in bitonic odd-even; do passes sortingNetworks --quick --n=3000001 --network=$network; done
    passes fastWalshTransform --quick --log2n=28
}

more_applications() {
    local pictures=(bicubicTexture convolutionTexture recursiveGaussian imageDenoising dct8x8 dxtc NV12toBGRandResize
        segmentationTreeThrust stereoDisparity lineOfSight volumeFiltering convolutionFFT2D fluidsGL postProcessGL simpleCUDA2GL)
    for sample in "${pictures[@]}" HSOpticalFlow particles smokeParticles marchingCubes eigenvalues interval dwtHaar1D \
        SobolQRNG quasirandomGenerator randomFog oceanFFT simpleGL; do
        passes $sample
        is_clean $sample --quick
    done
    for sample in "${pictures[@]}"; do
        for size in '1 1' '3001 1333'; do passes $sample --quick --width="${size% *}" --height="${size#* }"; done
    done
    for mode in 0 1 3 4; do passes bicubicTexture --quick --width=4001 --height=301 --scale=3 --mode=$mode; done
    for kernel in knn nlm; do is_clean imageDenoising --quick --kernel=$kernel; done
    is_clean boxFilter --quick --threads=64
    passes boxFilter --quick --radius=64 --width=4001 --height=3003
    passes particles --n=1e6 --i=2000
    passes marchingCubes --size=256
    passes eigenvalues --matrix-size=20000 --precision=1e-13
    passes dwtHaar1D --n=1e8
    passes oceanFFT --size=1000
}

ranks() { timeout 300 mpirun --allow-run-as-root --oversubscribe --bind-to none -n "$@"; }

# same_for_ranks TEXT COMMAND...: counts the different lines with that text, for 1, 2 and 3 ranks.
same_for_ranks() {
    for count in 1 2 3; do ranks $count "${@:2}" | grep "$1"; done | uniq -c
}

same_bodies() {
    local folder
    folder=$(mktemp -d)
    nbody "$@" --output="$folder/one.npy" && ranks 2 nbody --mpi "$@" --output="$folder/two.npy" &&
        cmp "$folder"/{one,two}.npy && echo are the same
    rm -r "$folder"
}

beyond() {
    local solvers=(conjugateGradient{,CudaGraphs,UM,Precond,MultiDeviceCG})
    for sample in simpleCUBLAS matrixMulCUBLAS batchCUBLAS simpleCUBLAS_LU UnifiedMemoryStreams simpleCUFFT \
        MersenneTwisterGP11213 cuSolverDn_LinearSolver vectorAdd_nvrtc "${solvers[@]}" MonteCarloMultiGPU p2pBandwidthLatencyTest; do
        passes $sample
        is_clean $sample --quick
    done
    for sample in simpleP2P streamOrderedAllocationP2P; do
        start "The kernel's result is right" $sample
        start 'ERROR SUMMARY: 0 errors' compute-sanitizer $sample --quick
    done
    passes topologyQuery
    passes p2pBandwidthLatencyTest --p2p_read --sm_copy
    passes MonteCarloMultiGPU --method=threaded --options=3 --paths=16777216
    is_clean conjugateGradientMultiDeviceCG --quick --shares=3
    for memory in pinned pageable; do passes bandwidthTest --concurrent --bidirectional --memory=$memory; done

    for sample in "${solvers[@]}" simpleCUBLAS simpleCUBLAS_LU simpleCUFFT vectorAdd_nvrtc cuSolverDn_LinearSolver; do
        passes $sample --n=1
    done
    for method in lu qr; do
        passes cuSolverDn_LinearSolver --R=$method --n=3001 --lda=3005
        is_clean cuSolverDn_LinearSolver --quick --R=$method
    done
    passes simpleCUBLAS --n=4099
    passes matrixMulCUBLAS --m=1001 --n=3 --k=100001
    passes batchCUBLAS --quick --m=3 --n=5 --k=7 --batch=70001
    passes simpleCUBLAS_LU --n=32
    passes simpleCUFFT --n=5000001 --filter=1001
    passes MersenneTwisterGP11213 --count=1

    start '3 Average' same_for_ranks Average simpleMPI
    start '3 Points inside' same_for_ranks 'Points inside' MC_EstimatePi --mpi --quick --sims=9000000001
    start 'are the same' same_bodies --numbodies=30001
    start 'are the same' same_bodies --numbodies=1001 --fp64 --kernel=textbook
    start ' 0 slow, 0 failed' ranks 2 "$top/run-all" --mpi --quick bandwidthTest nbody simpleMPI
    start 'is clean' sh -c 'mpirun --allow-run-as-root --oversubscribe -n 2 compute-sanitizer --error-exitcode=1 simpleMPI --quick && echo is clean'
}

machine_learning() {
    local size type
    for size in 1x1 9x128 3x1027 5x3076 2x40000 3x70000 1x50257; do
        size="--rows=${size%x*} --columns=${size#*x} --kernel=all"
        passes softmax $size --scale=1e4
        passes layerNorm $size --mean=-1e6
        passes layerNorm $size --type=bf16 --rms
    done
    passes softmax --quick --scale=1e38 --kernel=all
    for size in 128 1027 40000; do
        is_clean softmax --quick --columns=$size --kernel=all
        for type in f32 bf16; do is_clean layerNorm --quick --columns=$size --type=$type --kernel=all; done
    done

    for type in '--type=f16 --dim=64' '--type=f16' '--dim=64' ''; do
        passes flashAttention --quick --kernel=all $type --heads=1 --length=1
        passes flashAttention --quick --kernel=all $type --heads=150 --length=641 --keys=777 --causal
        passes flashAttention --quick --kernel=all $type --heads=3 --length=130 --keys=20001 --spread=1000
        is_clean flashAttention --quick --kernel=all $type --heads=4 --kv-heads=2 --length=131 --keys=400 --causal
    done
    is_clean flashAttention --quick --heads=140 --length=129 --keys=3
    passes flashAttention --heads=2 --length=200003 --causal
}

all_tests() {
    for group in "$@"; do $group; done
    wait
}

shift
(($#)) || set -- basics performance features applications more_applications beyond machine_learning
log=$(all_tests "$@" | tee /dev/stderr)
failed=$(grep -c '^FAILED' <<<"$log")
echo "$(grep -c '^ok' <<<"$log") passed, $failed failed"
((failed == 0))
