//! One round of the Data Encryption Standard, as the XMEGA's `DES` instruction does it.
//!
//! The tables are those of FIPS 46-3, which numbers bits from 1 at the most significant.

/// What `DES` reads. Bytes go from the least significant up.
#[derive(Clone, Copy)]
pub struct DesOperands<V> {
    pub block: [V; 8],
    pub key: [V; 8],
    /// The H flag.
    pub decrypts: V,
    pub round: u8,
}

#[rustfmt::skip]
const INITIAL_PERMUTATION: [u8; 64] = [
    58, 50, 42, 34, 26, 18, 10, 2, 60, 52, 44, 36, 28, 20, 12, 4,
    62, 54, 46, 38, 30, 22, 14, 6, 64, 56, 48, 40, 32, 24, 16, 8,
    57, 49, 41, 33, 25, 17,  9, 1, 59, 51, 43, 35, 27, 19, 11, 3,
    61, 53, 45, 37, 29, 21, 13, 5, 63, 55, 47, 39, 31, 23, 15, 7,
];

#[rustfmt::skip]
const PERMUTED_CHOICE_1: [u8; 56] = [
    57, 49, 41, 33, 25, 17,  9,  1, 58, 50, 42, 34, 26, 18,
    10,  2, 59, 51, 43, 35, 27, 19, 11,  3, 60, 52, 44, 36,
    63, 55, 47, 39, 31, 23, 15,  7, 62, 54, 46, 38, 30, 22,
    14,  6, 61, 53, 45, 37, 29, 21, 13,  5, 28, 20, 12,  4,
];

#[rustfmt::skip]
const PERMUTED_CHOICE_2: [u8; 48] = [
    14, 17, 11, 24,  1,  5,  3, 28, 15,  6, 21, 10, 23, 19, 12,  4, 26,  8, 16,  7, 27, 20, 13,  2,
    41, 52, 31, 37, 47, 55, 30, 40, 51, 45, 33, 48, 44, 49, 39, 56, 34, 53, 46, 42, 50, 36, 29, 32,
];

#[rustfmt::skip]
const PERMUTATION: [u8; 32] = [
    16,  7, 20, 21, 29, 12, 28, 17,  1, 15, 23, 26,  5, 18, 31, 10,
     2,  8, 24, 14, 32, 27,  3,  9, 19, 13, 30,  6, 22, 11,  4, 25,
];

/// How far the halves of the key have been rotated by each round.
const ROTATIONS: [u32; 16] = [1, 2, 4, 6, 8, 10, 12, 14, 15, 17, 19, 21, 23, 25, 27, 28];

/// Each row of each S-box, with a hexadecimal digit for each column.
const S_BOXES: [[u64; 4]; 8] = [
    [0xe4d12fb83a6c5907, 0x0f74e2d1a6cb9538, 0x41e8d62bfc973a50, 0xfc8249175b3ea06d],
    [0xf18e6b34972dc05a, 0x3d47f28ec01a69b5, 0x0e7ba4d158c6932f, 0xd8a13f42b67c05e9],
    [0xa09e63f51dc7b428, 0xd709346a285ecbf1, 0xd6498f30b12c5ae7, 0x1ad069874fe3b52c],
    [0x7de3069a1285bc4f, 0xd8b56f03472c1ae9, 0xa690cb7df13e5284, 0x3f06a1d8945bc72e],
    [0x2c417ab6853fd0e9, 0xeb2c47d150fa3986, 0x421bad78f9c5630e, 0xb8c71e2d6f09a453],
    [0xc1af92680d34e75b, 0xaf427c9561de0b38, 0x9ef528c3704a1db6, 0x432c95fabe17608d],
    [0x4b2ef08d3c975a61, 0xd0b7491ae35c2f86, 0x14bdc37eaf680592, 0x6bd814a7950fe23c],
    [0xd2846fb1a93e50c7, 0x1fd8a374c56b0e92, 0x7b419ce206adf358, 0x21e74a8dfc90356b],
];

/// The block after one round. Every round applies the initial permutation and its inverse, so that
/// rounds 0 to 15 in a row make the whole cipher.
pub fn des_round(operands: DesOperands<u32>) -> [u32; 8] {
    let DesOperands { block, key, decrypts, round } = operands;
    let [block, key] = [block, key].map(|bytes| u64::from_le_bytes(bytes.map(|byte| byte as u8)));
    let halves = permute(block, 64, &INITIAL_PERMUTATION);
    let (left, right) = (halves >> 32, halves & 0xffff_ffff);
    let subkey = subkey(key, if decrypts == 0 { round } else { 15 - round });
    let mixed = left ^ feistel(right as u32, subkey);
    let halves = if round == 15 { mixed << 32 | right } else { right << 32 | mixed };
    let places = INITIAL_PERMUTATION.iter().zip((0..64).rev());
    let block: u64 = places.map(|(&to, from)| (halves >> from & 1) << (64 - to)).sum();
    block.to_le_bytes().map(u32::from)
}

fn permute(value: u64, width: u8, table: &[u8]) -> u64 {
    table.iter().fold(0, |result, &bit| result << 1 | value >> (width - bit) & 1)
}

fn subkey(key: u64, round: u8) -> u64 {
    const HALF: u64 = (1 << 28) - 1;
    let (halves, by) = (permute(key, 64, &PERMUTED_CHOICE_1), ROTATIONS[usize::from(round)]);
    let rotate = |half: u64| (half << by | half >> (28 - by)) & HALF;
    permute(rotate(halves >> 28) << 28 | rotate(halves & HALF), 56, &PERMUTED_CHOICE_2)
}

fn feistel(half: u32, subkey: u64) -> u64 {
    let substituted = S_BOXES.iter().zip(0..).fold(0, |result, (rows, index)| {
        // The expansion gives each box four bits and their two neighbours.
        let input = (u64::from(half.rotate_left(4 * index + 5)) ^ subkey >> (42 - 6 * index)) & 63;
        let (row, column) = (input >> 4 & 2 | input & 1, input >> 1 & 15);
        result << 4 | rows[row as usize] >> (60 - 4 * column) & 15
    });
    permute(substituted, 32, &PERMUTATION)
}
