//! The pieces that functions are made of. None may panic or be undefined, and whatever fills a hole
//! must compile there.
//!
//! A type is chosen once for each use of a piece. Every other hole is filled afresh.
//!
//! | Type | | Expression | Variable | Literal | Array |
//! |---|---|---|---|---|---|
//! | `$T` | an integer: the wanted one, in an expression | `$t` | `$x` | `$k`, or `$p` from 1 up | `$a` |
//! | `$U` | another | `$u` | `$y` | | |
//! | `$S` | a signed one | `$s` | `$z` | `$q` | |
//! | `$F` | a float: the wanted one, in an expression | `$f` | `$w` | `$r` | |
//! | `$M` | the integer that the whole module sorts and formats | `$m` | | | |
//!
//! `$A` is `$T`'s atomic, `$o` an ordering, `$c` a condition, `$n` a `u32`, `$d` a number from 1 to 7
//! and `$i` an index below `LEN`. `$B` is a block of statements in which threads may have diverged,
//! `$W` one that whole warps reach, and `$G` one that the whole block does.

pub const INTEGERS: &[&str] = &[
    "$t.wrapping_add($t)",
    "$t.wrapping_add($k)",
    "$t.wrapping_sub($t)",
    "$t.wrapping_sub($k)",
    "$t.wrapping_mul($t)",
    "$t.wrapping_mul($k)",
    "$t.wrapping_neg()",
    "$t.wrapping_div($p)",
    "$t.wrapping_rem($p)",
    "$t.wrapping_pow($n % 9)",
    "$t.wrapping_shl($n)",
    "$t.wrapping_shr($n)",
    "$t.saturating_add($t)",
    "$t.saturating_sub($t)",
    "$t.saturating_mul($t)",
    "$t.checked_add($t).unwrap_or($k)",
    "$t.checked_mul($t).unwrap_or($x)",
    "$t.checked_div($t).unwrap_or($k)",
    "$t.checked_rem($t).unwrap_or($k)",
    "$t.checked_div_euclid($t).unwrap_or($k)",
    "$t.checked_rem_euclid($k).unwrap_or($x)",
    "$t.checked_shl($n % 160).unwrap_or($k)",
    "$t.unbounded_shr($n % 160)",
    "({ let (sum, carry) = $t.overflowing_add($t); sum.wrapping_add(carry as $T) })",
    "({ let (difference, borrow) = $t.overflowing_sub($t); difference ^ borrow as $T })",
    "(($t as i128).wrapping_mul($t as i128).wrapping_shr($T::BITS) as $T)",
    "(($s as i64).wrapping_mul($u as i64).wrapping_add($t as i64) as $T)",
    "($t & $t)",
    "($t & $k)",
    "($t | $t)",
    "($t ^ $t)",
    "(!$t)",
    "($t << $d)",
    "($t >> $d)",
    "($t.wrapping_shr($d * 4) & $p)",
    "($t.wrapping_shl($d * 8) | $t & 127)",
    "$t.rotate_left($n)",
    "$t.rotate_right($d * 5)",
    "$t.swap_bytes()",
    "$t.reverse_bits()",
    "($u.count_ones() as $T)",
    "($u.leading_zeros() as $T)",
    "($u.trailing_zeros() as $T)",
    "($u.checked_ilog2().unwrap_or(200) as $T)",
    "$t.min($t)",
    "$t.max($k)",
    "$t.clamp(0, $p)",
    "$t.midpoint($t)",
    "($u.abs_diff($u) as $T)",
    "($s.wrapping_abs() as $T)",
    "($s.signum() as $T)",
    "($u.cmp(&$u) as $T)",
    "($u as $T)",
    "($s as $T)",
    "($t as $S as $T)",
    "($c as $T)",
    "($f as $T)",
    "$T::try_from($u).unwrap_or($k)",
    "(if $c { $t } else { $t })",
    "$a[$i]",
    "$T::of(TABLE[$u as usize % 512])",
    "$T::of(table[(256 + $s as i8 as isize) as usize])",
    "$T::of(unsafe { *middle.offset($s as i8 as isize) })",
    "$T::of(unsafe { *middle.add($u as u8 as usize) })",
    "$T::of(unsafe { *middle.add($d).sub($c as usize) })",
    "(distance(middle.cast::<$U>().wrapping_offset($s as isize)) as $T)",
    "black_box($t)",
];

/// A product is hidden, since the device may fuse it with a sum. `+ 0.0` settles the sign of a zero.
pub const FLOATS: &[&str] = &[
    "($f + $f)",
    "($f - $f)",
    "black_box($f * $f)",
    "black_box($f / $f)",
    "($f % $r)",
    "(-$f)",
    "$f.mul_add($f, $f)",
    "$f.abs().sqrt()",
    "$f.floor()",
    "$f.ceil()",
    "$f.trunc()",
    "$f.round()",
    "$f.round_ties_even()",
    "($f.min($f) + 0.0)",
    "($f.max($r) + 0.0)",
    "($u as $F)",
    "($s as $F)",
    "($f as f32 as $F)",
    "$F::of($u.bits())",
    "(if $c { $f } else { $f })",
];

pub const CONDITIONS: &[&str] = &[
    "($t < $t)",
    "($t >= $k)",
    "($t != $t)",
    "($s < 0)",
    "($s <= $q)",
    "($t & 1 == 0)",
    "($t & $p != 0)",
    "($t % 3 == 1)",
    "($f < $f)",
    "(!($f >= $r))",
    "$t.checked_sub($t).is_some()",
    "(!$c)",
    "($c && $c)",
    "($c || $c)",
    "($c ^ $c)",
];

pub const ASSIGNMENTS: &[&str] = &[
    "$x = $t;",
    "$x = $t;",
    "$x ^= $t;",
    "$w = $f;",
    "$a[$i] = $t;",
    "h = mix(h, $t);",
    "h = mix(mix(h, $t), $u);",
    "($x, $y) = ($t, $u);",
];

pub const CONTROL: &[&str] = &[
    "if $c { $B }",
    "if $c { $B } else { $B }",
    "let c = $c; if c { $B } $B if !c { $B }",
    "for i in 0..$d { $B }",
    "for i in 0..$u as usize % 9 { $B }",
    "for i in ($i..=LEN).rev().step_by($d) { $B if $c { continue; } $B }",
    "for i in 0..12 { $B if $c { break; } }",
    "'outer: for i in 0..3 { for i in i..$i { if $c { continue 'outer; } $B } }",
    "'done: { $B if $c { break 'done; } $B }",
    "let mut left = $n % 64; while left != 0 { left >>= 1; $B }",
    "let mut counter = $t; for i in 0..$i { counter = counter.wrapping_add($k); $x ^= counter; }",
    "match $u as u8 % 9 { 0 => { $B } 1 | 4 => { $B } 2 => $x = $t, 5..=7 => { $B } _ => {} }",
    "$x = match $n % 7 { 0 => $k, 1 => $k, 2 => $k, 3 => $k, 5 => $k, _ => $k };",
    "$x = match ($s, $c) { (..0, true) => $t, (0..=99, _) => $t, (_, false) => $k, _ => $x };",
    "apart(|| { $B });",
];

/// Neighbouring addresses, which a compiler likes to compute from each other.
pub const POINTERS: &[&str] = &[
    "let at = $s as i8; for at in [at, at.wrapping_add($q as i8)] { \
         h = mix(h, unsafe { *middle.offset(at as isize) }); }",
    "let at = $u as u8; for at in [at, at.wrapping_sub($d), at.wrapping_add($k as u8)] { \
         h = mix(h, table[at as usize]); }",
    "let at = $s; for at in [at, at.wrapping_add($q), at.wrapping_mul($d)] { \
         h = mix(h, distance(middle.cast::<$U>().wrapping_offset(at as isize))); }",
    "let (row, step) = ($t, $t); for j in 0..$d { \
         let at = row.wrapping_add(step.wrapping_mul(j)) as $U; \
         h = mix(h, distance(middle.wrapping_add(at as usize).wrapping_add($d))); }",
    "let mut cursor = middle; for i in 0..$d { \
         cursor = unsafe { cursor.offset($s as isize % 30) }; h = mix(h, unsafe { *cursor }); }",
    "$x = unsafe { middle.cast::<u8>().offset($s as i8 as isize).cast::<$T>().read_unaligned() };",
    "let (at, value) = ($i, $t); let p = if $c { &raw mut $x } else { &raw mut $a[at] }; \
     unsafe { *p = (*p).wrapping_add(value) };",
    "let (at, value) = ($n as usize % (LEN * size_of::<$T>()), $u as u8); \
     unsafe { $a.as_mut_ptr().cast::<u8>().add(at).write(value) };",
];

pub const AGGREGATES: &[&str] = &[
    "let r = pass(Record { first: $t, flag: $c, rest: [$u, $y, $y] }); \
     if r.flag { $x = r.first; } $y = r.rest[$n as usize % 3];",
    "let r = Record { first: $t, flag: $c, rest: [$y; 3] }; \
     h = mix(h, r.cmp(&Record { first: $x, flag: true, rest: [$u, $y, $y] }) as i8);",
    "let p = pass(Packed($n as u8, $t, $u)); ($x, $y) = (p.1, p.2); h = mix(h, p.0);",
    "let p = [Packed(1, $t, $u), Packed(2, $x, $y)][$c as usize]; ($x, $y) = (p.1, p.2);",
    "let wide = pass(Aligned($t)); $x = wide.0; h = mix(h, black_box(&raw const wide).addr() % 32);",
    "match pass(Shape::new($n, $t, $u)) { Shape::Empty => { $B } Shape::One(v) => $x = v, \
         Shape::Two(v, w) if $c => ($x, $y) = (v, w), \
         Shape::Nested { inner: Some(w), flag: true } => $y = w, _ => h = !h }",
    "h = mix(h, Shape::new($n, $t, $u).cmp(&Shape::new($n, $x, $y)) as i8);",
    "if let Some(v) = pass($c.then_some($t)) { $x = v; } else { $B }",
    "match pass(if $c { Ok($t) } else { Err($f) }) { Ok(v) => $x = v, Err(v) => $w = v }",
    "($x, $y, $z, $w) = pass(($t, $u, $s, $f));",
    "let (flag, v) = pass(($c, $s)); $z = v; h = mix(h, pass(flag) as u8);",
    "$a = pass($a);",
    "let mut bytes = $t.to_le_bytes(); bytes[$n as usize % size_of::<$T>()] ^= $u as u8; \
     $x = $T::from_be_bytes(bytes);",
    "$y = char::from_u32($n % 0x12000).map_or(0, |c| c.len_utf8() as u32 + c as u32) as $U;",
    "let choices: [fn($T) -> $T; 2] = [$T::swap_bytes, |v| v.wrapping_mul($k)]; \
     $x = black_box(choices)[$c as usize]($t);",
    "let step = $t; h ^= recurse($n % 5, $x, &move |v| v.wrapping_sub(step));",
];

pub const SLICES: &[&str] = &[
    "let (p, q) = ($i, $i); $a.swap(p, q);",
    "let at = $i; $a[at..].reverse();",
    "let (at, value) = ($i, $t); $a[..at].fill(value);",
    "let (from, to) = ($i, $i); $a.copy_within(from..LEN.min(LEN + from - to), to);",
    "let (copy, at) = ($a, $i); $a[at..].copy_from_slice(&copy[..LEN - at]);",
    "let by = $i; $a.rotate_left(by);",
    "let step = $t; for v in &mut $a { *v = v.wrapping_add(step) ^ *v >> $d; }",
    "let (left, right) = $a.split_at($i); $x = left.iter().zip(right).fold($k, |sum, (&p, &q)| sum.wrapping_add(p.wrapping_mul(q)));",
    "$x = $a[$i..].iter().copied().max().unwrap_or($k);",
    "let wanted = $t; h = mix(h, $a.iter().position(|&v| v > wanted).unwrap_or(99));",
    "h = mix(h, $a.windows(2).filter(|pair| pair[0] < pair[1]).count());",
    "for chunk in $a.chunks($d) { h = mix(h, chunk[chunk.len() - 1]); }",
    "h = mix(h, $a[..$i].cmp(&$a[$i..]) as i8);",
    "h = mix(h, ($a[..$i] == $a[$i..]) as u8 + 2 * $a.contains(&$t) as u8);",
    "if let [first, .., last] = $a[$i..] { $x = first ^ last; }",
    "for (i, v) in $a.into_iter().enumerate().skip($i) { $x ^= v; $B }",
];

/// Long sorts take other routes than short ones.
pub const LIBRARY: &[&str] = &[
    "let mut v = [0 as $M; 48]; let v = &mut v[..$n as usize % 49]; fill(v, $u.bits(), $t.bits()); \
     v.sort(); h = mix_all(h, v);",
    "let mut v = [0 as $M; 48]; let v = &mut v[..$n as usize % 49]; fill(v, $u.bits(), $t.bits()); \
     v.sort_unstable(); h = mix(mix_all(h, v), v.binary_search(&$m).is_ok() as u8);",
    "let mut v = [0 as $M; 30]; fill(&mut v, $u.bits(), h); \
     h = mix(h, *v.select_nth_unstable($n as usize % 30).1);",
    "let wanted = $u as usize % 600; h = mix(h, table.partition_point(|v| distance(v) / 8 < wanted));",
    "let mut v: Vec<$M> = Vec::new(); for i in 0..$n as usize % 12 { v.push($m); } \
     v.dedup(); v.insert(v.len() / 2, $m); h = mix_all(h, &v);",
    "let mut queue = VecDeque::<$M>::new(); for i in 0..9 { \
         if $c { queue.push_front($m) } else { queue.push_back($m) } } \
     h = mix_all(h, queue.make_contiguous());",
    "let mut heap = BinaryHeap::<$M>::new(); for i in 0..$d { heap.push($m); } \
     while let Some(v) = heap.pop() { h = mix(h, v); }",
    "let mut map = BTreeMap::<$M, usize>::new(); for i in 0..$n as usize % 20 { map.insert($m ^ i as $M, i); } \
     for (&key, &at) in &map { h = mix(mix(h, key), at); }",
    "let offset = $t; let boxed: Box<dyn Fn($T) -> $T> = Box::new(move |v| v ^ offset); $x = pass(boxed)($t);",
    r#"h = mix_all(h, format!("{:>+$d}|{:#x}", $t, $u).as_bytes());"#,
    r#"h = mix_all(h, format!("{:?}", Shape::new($n, $m, $c)).as_bytes());"#,
    r#"h = mix_all(h, format!("{:e} {:.$d}", $f, $s as i32 as f32 / 8.0).as_bytes());"#,
    "$y = $m.to_string().parse::<$M>().map_or(1, |v| v as $U);",
    r#"let text = format!("{:b}é", $m); h = mix(h, text.find("101").unwrap_or(text.chars().count()));"#,
];

/// They are used only where `$T` has an atomic.
pub const ATOMICS: &[&str] = &[
    "let cell = $A::new($t); $y = cell.fetch_add($t, $o) as $U; $x = cell.load(Acquire);",
    "let cell = $A::new($t); h = mix(h, black_box(&cell).fetch_nand($t, $o)); $x = cell.into_inner();",
    "let cells = $a.map($A::new); let cell = &cells[$i]; cell.fetch_max($t, $o); \
     h = mix(h, pass(cell).swap($t, $o)); $a = cells.map($A::into_inner);",
    "let cell = Box::new($A::new($t)); let old = black_box(&cell).compare_exchange($x, $t, $o, Relaxed); \
     h = mix(h, old.unwrap_or_else(|v| !v)); $x = cell.fetch_min($t, $o) ^ cell.load(SeqCst);",
    "let cells = Box::new($a.map($A::new)); pass(&cells[$i]).fetch_sub($t, $o); \
     cells[$i].fetch_xor($t, $o); fence(SeqCst); $a = cells.map($A::into_inner);",
];

/// For where a whole warp is.
pub const WARPS: &[&str] = &[
    "let c = $c; if c { $B } $x = $T::of(shuffle($t.bits(), $n)); if c { $B }",
    "let c = $c; let v = if c { $t } else { $k }; h ^= shuffle(v.bits(), $d); if c { $B } else { $B }",
    "for i in 0..$i { $B } h = mix(h, ballot($c));",
    "if ballot($c).count_ones() % 2 == 0 { $W } else { $W }",
    "let mut left = $n % 4; while ballot(left > 0) != 0 { if left > 0 { left -= 1; $B } $W }",
    "let c = $c; let mask = ballot(c); \
     if c { $B h = mix(h, broadcast(mask, $n)); } else { $y = broadcast(!mask, $n) as $U; $B }",
    "apart(|| { $W });",
];

/// For where the whole block is.
pub const BLOCKS: &[&str] = &[
    "let c = $c; if c { $B } barrier(); if c { $B } else { $B }",
    "let c = $c; if c { $B } $x = $T::of(exchange($t.bits(), $n)); if !c { $B }",
    "let c = $c; for i in 0..$d { if c { $B } h = mix(h, count($c)); }",
    "let choice = $n % 3; if choice == 0 { $B } else if choice == 1 { $B } \
     h ^= exchange(h, $n); match choice { 0 => $x = $t, 1 => {} _ => { $B } }",
    "for i in 0..count($c) as usize % 4 { $G }",
    "if count($c) % 2 == 0 { $G } else { $G }",
    "apart(|| { $G });",
];
