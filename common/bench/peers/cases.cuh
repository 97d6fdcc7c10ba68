// What the peers that take case after case share. The protocol is in common/bench/shapes/src/main.rs.
#pragma once
#include "timing.cuh"

// The next word on stdin, which is empty at the end.
inline std::string next_word() {
    char word[32];
    return std::scanf("%31s", word) == 1 ? word : "";
}

inline size_t next_number() { return std::stoull(next_word()); }

// One piece of work, which owns its device memory.
struct Case {
    Bench &bench;
    std::vector<void *> allocations;
    size_t bytes = 0;

    explicit Case(Bench &bench) : bench(bench) {}
    Case(const Case &) = delete;
    ~Case() {
        for (void *memory : allocations) CHECK(cudaFree(memory));
    }

    template <class T> T *blank(size_t count) { return own(on_device<T>(count), count); }
    template <class T> T *random(size_t count) { return own(random_on_device<T>(count), count); }

    template <class T> T *own(T *memory, size_t count) {
        allocations.push_back(memory);
        bytes += count * sizeof(T);
        return memory;
    }

    // Times the work on request, until it is asked for the check.
    template <class Work> void serve(Work work) {
        work();
        CHECK(cudaDeviceSynchronize());
        bench.serve_warm(bytes, work);
        if (next_word() != "check") std::exit(1);
    }
};

// `run` gets a case's first word. It reads the rest, serves the case, and checks its result.
template <class Run> void serve_cases(Bench &bench, Run run) {
    std::printf("bench: 0\n");
    for (std::string work; std::fflush(stdout), !(work = next_word()).empty();) {
        {
            Case it(bench);
            run(it, work);
        }
        std::printf("bench: checked\n");
    }
}
