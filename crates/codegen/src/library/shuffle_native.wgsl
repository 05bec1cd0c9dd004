// For devices whose subgroups have one size.

fn shuffle_xor(bits: u32, apart: u32) -> u32 { return subgroupShuffleXor(bits, apart); }
