//! Files as programs save them, and as they get damaged.

use arrays::{Input, Output, Spelling, Stored, Table, Word};
use clap::Parser;
use sdk::Result;
use std::fs;

#[derive(Parser)]
struct Flags {
    #[command(flatten)]
    spelling: Spelling,
}

fn with_file<T>(bytes: impl AsRef<[u8]>, action: impl FnOnce(&std::path::Path) -> T) -> T {
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, bytes).unwrap();
    action(file.path())
}

fn open(bytes: impl AsRef<[u8]>, flags: &str) -> Result<Input> {
    let spelling = Flags::parse_from(["test"].into_iter().chain(flags.split_whitespace())).spelling;
    with_file(bytes, |path| Input::open("--input", path, spelling))
}

fn matrix(bytes: impl AsRef<[u8]>, flags: &str) -> Result<([usize; 2], Vec<f64>)> {
    let input = open(bytes, flags)?;
    Ok((input.matrix()?, input.read()?))
}

fn list(text: &str, column: Option<&str>) -> Result<Vec<f64>> {
    with_file(text, |path| Input::open_list("--input", path, Spelling::default(), column))?.read()
}

#[track_caller]
fn assert_refused<T>(outcome: Result<T>, why: &str) {
    let Err(error) = outcome else { panic!("expected {why:?}") };
    assert!(error.to_string().contains(why) && error.to_string().lines().count() == 1, "{error}");
}

fn npy(descr: &str, is_fortran: bool, shape: &str, data: &[u8]) -> Vec<u8> {
    let order = if is_fortran { "True" } else { "False" };
    let header = format!("{{'descr': {descr}, 'fortran_order': {order}, 'shape': {shape}, }}\n");
    [b"\x93NUMPY\x01\x00", &(header.len() as u16).to_le_bytes()[..], header.as_bytes(), data]
        .concat()
}

#[test]
fn every_spelling_of_a_table_gives_the_same_matrix() {
    let utf16: Vec<u8> =
        "\u{feff}1.5\t-2\t3\r\n4\t5\t0.25\r\n".encode_utf16().flat_map(u16::to_le_bytes).collect();
    let texts = [
        "1.5,-2,3\n4,5,0.25",
        "\u{feff}1.5,-2,3\r\n4,5,0.25\r\n",
        "1.5,-2,3\r4,5,0.25\r",
        "# a b c\n1.500e+00 -2.000e+00 3.000e+00\n4.000e+00 5.000e+00 2.500e-01\n",
        "  1.5\t  -2   3 \n\n\n  4   5\t0.25\n\n",
        "1.5, -2, 3,\n4, 5, 0.25,\n",
        "\"\",\"V1\",\"V2\",\"V3\"\n\"1\",1.5,-2,3\n\"2\",4,5,0.25\n",
        "\"V 1\" \"V 2\" \"V 3\"\n\"1\" 1.5 -2 3\n\"2\" 4 5 0.25\n",
        "\"\";\"a\";\"b\";\"c\"\n\"x\";1,5;-2;3\n\"y\";4;5;0,25\n",
        ",0,1,2\n0,1.5,-2,3\n1,4,5,0.25\n",
        "name,a,b,c\nfirst,1.5,-2,3\nsecond,4,5,0.25\n",
        "a,b,c\nm,s,-\n1.5,-2,3\n4,5,0.25\n",
        "Gene 1\t1.5\t-2\t3\nGene 2\t4\t5\t0.25\n",
        "day,a,b,c\nJan 1,1.5,-2,3\nJan 2,4,5,0.25\n",
        "id,a,b,c\n#1001,1.5,-2,3\n#ff,4,5,0.25\n",
        ",,a,b,c\n1,1,1.5,-2,3\n1,2,4,5,0.25\n",
        " a b c\n0 1.5 -2 3\n1 4 5 0.25\n",
        "\"\",\"1\",\"2\",\"3\"\n\"1\",1.5,-2,3\n\"2\",4,5,0.25\n",
        "first,1.5,-2,3\nsecond,4,5,0.25\n",
        "sep=;\nResults of 2024;;\n;;\n\"a\nin m\";b;c\n1,5;-2;3\n;;\n4;5;0,25\n",
        "Results of 2024\n\n1.5 -2 3\n4 5 0.25\n",
        "1,5 -2 3\n4 5 0,25\n",
        "\"1,5\",-2,3\n4,5,\"0,25\"\n",
        ",,,\n,a,b,c\n,1.5,-2,3\n,4,5,25%\n",
        "%%MatrixMarket matrix array real general\n% c\n2 3\n1.5\n4\n-2\n5\n3\n.25\n",
        "%%MatrixMarket matrix coordinate real general\r\n2 3 7\r\n2 3 .25\r\n1 1 1\r\n1 2 -2\r\n1 3 3\r\n2 1 4\r\n2 2 5\r\n1 1 .5\r\n",
    ];
    let floats = |values: [f32; 6], bytes: fn(f32) -> [u8; 4]| values.map(bytes).concat();
    let binaries = [
        utf16,
        b"Gr\xf6\xdfe;b;c\n1,5;-2;3\n4;5;0,25\n".into(),
        npy("'<f4'", false, "(2, 3)", &floats([1.5, -2.0, 3.0, 4.0, 5.0, 0.25], f32::to_le_bytes)),
        npy("'>f4'", true, "(2, 3)", &floats([1.5, 4.0, -2.0, 5.0, 3.0, 0.25], f32::to_be_bytes)),
    ];
    for file in texts.map(Vec::from).into_iter().chain(binaries) {
        let read = matrix(&file, "").map_err(|it| it.to_string());
        assert_eq!(
            read,
            Ok(([2, 3], vec![1.5, -2.0, 3.0, 4.0, 5.0, 0.25])),
            "{}",
            file.escape_ascii()
        );
    }
}

#[test]
fn what_is_ambiguous_is_refused_until_a_flag_settles_it() {
    for (text, why, flag, expected) in [
        ("0,1\n0.5,2\n", "--header=yes", "--header=yes", &[0.5, 2.0][..]),
        ("0,1\n0.5,2\n", "--header=no", "--header=no", &[0.0, 1.0, 0.5, 2.0]),
        ("land,2020,2021\nx,1,2\n", "line 1 may be numbers", "--header=yes", &[1.0, 2.0]),
        ("1.234;5\n", "\"1.234\" may have", "--decimal=comma", &[1234.0, 5.0]),
        ("1.234;5\n", "--decimal=point", "--decimal=point", &[1.234, 5.0]),
        ("1,234\t5\n", "line 1", "--decimal=comma", &[1.234, 5.0]),
    ] {
        assert_refused(matrix(text, ""), why);
        assert_eq!(matrix(text, flag).unwrap().1, expected, "{text:?} {flag}");
    }
    assert_refused(list("1,5\n2,25\n", None), "--decimal=comma");
    assert_eq!(matrix("1,5\n2,25\n", "--decimal=comma").unwrap(), ([2, 1], vec![1.5, 2.25]));
    assert_eq!(list("x\n1,5\n2\n2,25\n", None).unwrap(), [1.5, 2.0, 2.25]);
    assert_eq!(list("Umsatz\n1.234,50\n2 345,5\n", None).unwrap(), [1234.5, 2345.5]);
    assert_eq!(list(",0\n0,50\n1,7\n", None).unwrap(), [50.0, 7.0]);
    assert_refused(matrix("a,b\n1,2\n", "--header=no"), "line 1");
    assert_eq!(list("1,5\n2,05\n", None).unwrap(), [1.5, 2.05]);
    assert_eq!(list("1,5\n2,-5\n", None).unwrap(), [1.0, 5.0, 2.0, -5.0]);
}

#[test]
fn a_mistake_is_named_by_its_line() {
    let market = |rest: &str| format!("%%MatrixMarket matrix coordinate real general\n{rest}");
    for (text, why) in [
        ("1,2,3\n\n\n4,5\n".into(), "line 4 has 2 cell(s), and line 1 has 3"),
        ("1.5,2\r\n\r\n3,4\r\n5,6,7".into(), "line 4 has 3 cell(s)"),
        ("a,b\n1,2\n# c\n3,4x\n".into(), "line 4, column 2: \"4x\" is not a number"),
        ("1,2x,3\n4,5,6\n".into(), "line 1, column 2"),
        ("1x,2,3\n4,5,6\n7,8,9\n".into(), "line 1, column 1"),
        ("x\nabout 3\n4\n".into(), "line 2, column 1"),
        ("name,a,b\nx,?,1\ny,2,3\n".into(), "line 2, column 2"),
        ("a,1\nb,2\nc,3\nd,\"4\ne,5\n".into(), "line 4 has a quote that is never closed"),
        ("1\n#WERT!\n".into(), "line 2, column 1"),
        ("1\n1e999\n".into(), "line 2, column 1"),
        ("Preis netto\n1,5\n2,5\n".into(), "--decimal=comma"),
        (
            "%%MatrixMarket matrix coordinate real symmetric\n2 2 2\n2 1 1\n1 2 1\n".into(),
            "line 4: a symmetric",
        ),
        ("1.2.3\n4\n".into(), "line 1, column 1"),
        ("1\n#DIV/0!\n".into(), "line 2, column 1"),
        ("1.5;2\n2,5;3\n".into(), "line 2, column 1"),
        (format!("{}x\n", "1\n".repeat(200_000)), "line 200001"),
        ("".into(), "no numbers"),
        ("a,b\n".into(), "no numbers"),
        (market("2 2 1\n0 1 5\n"), "line 3: (0, 1) is outside"),
        (market("2 2 2\n1 1 5\n"), "cut short"),
        (market("2 2 1\n1 1 5\n2 2 5\n"), "line 4: there are more entries"),
        (market("2 2 9999999999\n"), "the limit is 4294967295"),
        (market("100000 100000 0\n"), "the limit is 4294967295"),
    ] {
        assert_refused(matrix(text, ""), why);
    }
    for (bytes, why) in [
        (npy("'<f8'", false, "(99999999999, 99999999999)", &[]), "the limit is 4294967295"),
        (npy("'<f8'", false, "(1000000000,)", &[0; 8]), "cut short"),
        (npy("'<c8'", false, "(1,)", &[0; 8]), "its type is <c8"),
        (npy("[('x', '<f4')]", false, "(1,)", &[0; 4]), "structured"),
        (npy("'|u1'", false, "(1, 1, 1)", &[0]), "3 axes"),
        (npy("'|u1'", false, "(0, 4)", &[]), "no numbers"),
        (npy("'<f4'", false, &"[".repeat(40), &[]), "structured"),
        (npy("", false, "", &[]), "header is damaged"),
        (b"PK\x03\x04".into(), ".npz"),
    ] {
        assert_refused(matrix(bytes, ""), why);
    }
}

#[test]
fn a_file_keeps_its_type_and_a_conversion_loses_no_integer() {
    for (text, stored) in [
        ("-1 2", Stored::Signed(32)),
        ("4000000000", Stored::Unsigned(32)),
        ("-1 4000000000", Stored::Signed(64)),
        ("1 9223372036854775808", Stored::Unsigned(64)),
        ("-1 9223372036854775808", Stored::Float(64)),
        ("18446744073709551616", Stored::Float(64)),
        ("1 -0", Stored::Float(64)),
        ("1 2.0", Stored::Float(64)),
    ] {
        assert_eq!(open(text, "").unwrap().stored(), stored);
    }
    assert_eq!(open("1.0 2e2", "").unwrap().read::<u8>().unwrap(), [1, 200]);
    assert_refused(open("x\n1\n\n2.5\n", "").unwrap().read::<i32>(), "line 4: i32 cannot hold 2.5");
    assert_refused(open("1 256", "").unwrap().read::<u8>(), "line 1, column 2: u8 cannot hold 256");
    assert_refused(open("nan", "").unwrap().read::<i32>(), "i32 cannot hold NaN");
    assert_refused(open("1e39", "").unwrap().read::<f32>(), "f32 cannot hold 1e39");
    let special = matrix("nan,inf,NA\n-Inf,,#N/A\n", "").unwrap().1;
    assert_eq!(format!("{special:?}"), "[NaN, inf, NaN, -inf, NaN, NaN]");
    assert_eq!(format!("{:?}", list("x\n1\n\"\"\n2\n", None).unwrap()), "[1.0, NaN, 2.0]");
}

#[test]
fn integers_of_64_bits_are_exact_in_every_format() {
    fn round_trip<T: arrays::Number + PartialEq>(values: [T; 4]) {
        let folder = tempfile::tempdir().unwrap();
        for name in ["a.npy", "a.csv", "a.tsv", "a.txt", "a.mtx"] {
            let path = folder.path().join(name);
            Output::from(Some(path.clone())).write(&[2, 2], &values).unwrap();
            let input = Input::open("--input", &path, Spelling::default()).unwrap();
            assert_eq!(
                (input.stored(), input.read().unwrap()),
                (T::TYPE, values.to_vec()),
                "{name}"
            );
        }
    }
    round_trip([i64::MAX, i64::MIN, (1 << 53) + 1, -1]);
    round_trip([7, u64::MAX, (1 << 53) + 1, 1 << 63]);

    let read = |text| open(text, "").unwrap();
    assert_eq!(read("9,007,199,254,740,993\t-1").read::<i64>().unwrap(), [(1 << 53) + 1, -1]);
    assert_eq!(
        read("-3 18446744073709551615 0.5").read::<f64>().unwrap(),
        [-3.0, 2f64.powi(64), 0.5]
    );
    assert_refused(
        read("9223372036854775808").read::<i64>(),
        "i64 cannot hold 9223372036854775808",
    );
    assert_refused(read("9223372036854775808.0").read::<i64>(), "i64 cannot hold 9.22");
    assert_refused(read("-1").read::<u64>(), "u64 cannot hold -1");
}

#[test]
fn columns_are_found_by_name_or_by_place() {
    let text = "id,Kind,Strike price ($),T\n1,call,90,0.5\n2,put,110,2\n";
    assert_eq!(
        [list(text, Some("t")).unwrap(), list(text, Some("3")).unwrap()],
        [[0.5, 2.0], [90.0, 110.0]]
    );
    assert_refused(list("a,b\n1,2\n3,4\n", None), "choose a --column of: \"a\", \"b\"");
    assert_refused(list(text, Some("spot")), "its own are \"id\", \"Kind\"");

    let table = |text| {
        let columns: &[&[&str]] = &[&["strike", "strikeprice"], &["rate"], &["time", "t"]];
        let table = with_file(text, |it| {
            Table::read("--input", it, Spelling::default(), columns, &["rate"], |_| Ok(()))
        })?;
        Result::Ok([0, 1, 2].map(|column| table.get(table.rows() - 1, column)))
    };
    assert_eq!(table(text).unwrap(), [Some(110.0), None, Some(2.0)]);
    assert_eq!(
        table("# time rate strike\n# made today\n2,0.1,110\n").unwrap(),
        [Some(110.0), Some(0.1), Some(2.0)]
    );
    assert_refused(table("strike,time (days)\n1,2\n"), "is not converted");
    assert_eq!(table("110 2").unwrap(), [Some(110.0), None, Some(2.0)]);
    assert_eq!(table("110 0.1 2").unwrap(), [Some(110.0), Some(0.1), Some(2.0)]);
    assert_refused(table("1 2 3 4"), "should have strike, rate, time; or strike, time");
    assert_refused(table("strike,rate\n1,2\n"), "no column named time or t");
}

#[test]
fn a_symmetric_file_gives_both_triangles() {
    let dense = "%%MatrixMarket matrix array integer skew-symmetric\n3 3\n1\n2\n3\n";
    assert_eq!(matrix(dense, "").unwrap().1, [0.0, -1.0, -2.0, 1.0, 0.0, -3.0, 2.0, 3.0, 0.0]);
    for text in [
        "%%MatrixMarket matrix coordinate pattern symmetric\n3 3 2\n3 1\n2 2\n",
        "0 0 1\n0 1 0\n1 0 0",
    ] {
        let sparse = open(text, "").unwrap().read_sparse().unwrap();
        assert_eq!(
            (sparse.row_starts, sparse.columns, sparse.values),
            (vec![0, 1, 2, 3], vec![2, 1, 0], vec![1.0; 3])
        );
    }
}

#[test]
fn what_is_written_reads_back_to_the_bit() {
    let (folder, values) = (
        tempfile::tempdir().unwrap(),
        [0.1f32, -0.0, 1e-45, f32::MAX, f32::NEG_INFINITY, f32::NAN],
    );
    for name in ["a.npy", "a.CSV", "a.tsv", "a.txt", "a.mtx"] {
        let path = folder.path().join(name);
        let output = Output::from(Some(path.clone()));
        let reopen = || Input::open("--input", &path, Spelling::default()).unwrap();
        output.write(&[2, 3], &values).unwrap();
        assert_eq!(
            (reopen().matrix().unwrap(), Word::Float.read(reopen()).unwrap()),
            ([2, 3], values.map(f32::to_bits).into())
        );

        let mut keys = Word::Float.read_keys(reopen()).unwrap();
        keys.sort();
        Word::Float.write_keys(&output, keys).unwrap();
        assert_eq!(
            format!("{:?}", reopen().read::<f32>().unwrap()),
            "[-inf, -0.0, 1e-45, 0.1, 3.4028235e38, NaN]"
        );
        assert_refused(
            output.require_usable(&[("--input", Some(&path))]),
            "the same file as --input",
        );
    }
    assert_refused(
        Output::from(Some(folder.path().join("a.xlsx"))).require_usable(&[]),
        "must end in .npy",
    );
}

#[test]
fn a_table_may_be_very_wide() {
    let names: String = (0..30_000).map(|it| format!(",gene{it}")).collect();
    let rows: String =
        (0..3).map(|row| format!("{row}{}\n", ",0.123456789".repeat(30_000))).collect();
    assert_eq!(open(format!("{names}\n{rows}"), "").unwrap().matrix().unwrap(), [3, 30_000]);
}
