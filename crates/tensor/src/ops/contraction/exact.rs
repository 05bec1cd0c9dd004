//! The cheapest order, by dynamic programming over sets of tensors.
//!
//! A set is dropped once it is sure to cost more than an order that is already known.

use rustc_hash::FxHashMap;

use super::order::Network;
use crate::prelude::*;

pub(super) const MOST_TENSORS: usize = 30;
/// Up to this many tensors, every set is tried. With more, only connected sets are.
pub(super) const MOST_IN_FULL: usize = 16;
/// The search of connected sets gives up after a few seconds' work, or this many sets.
const MOST_WORK: u64 = 1 << 32;
const MOST_SETS: usize = 1 << 21;

/// A bit for each tensor.
type Set = u32;

/// All the labels that the same tensors have.
#[derive(Clone, Copy)]
struct Bond {
    holders: Set,
    /// Of them all, and of those that the output lacks.
    size: f64,
    summed: f64,
}

/// `None` if every order costs more than `bound`, or has a result above `max_size`.
pub(super) fn steps(
    network: &Network,
    max_size: f64,
    bound: f64,
) -> Result<Option<Vec<[usize; 2]>>> {
    let (count, bonds) = (network.tensors.len(), bonds(network));
    // The slack keeps rounding from dropping an order that costs just the bound.
    let bound = (bound * (1.0 + 1e-12)).min(f64::MAX);
    if count <= MOST_IN_FULL {
        return Ok(among_all_sets(count, &bonds, max_size, bound));
    }
    // A low bound is far quicker to search under, and the greedy order may be far from the best.
    let mut work = 0;
    let fractions: &[f64] = if bound < f64::MAX { &[64.0, 16.0, 4.0, 2.0, 1.0] } else { &[1.0] };
    let search = |fraction| {
        among_connected_sets(count, &bonds, max_size, bound / fraction, &mut work).transpose()
    };
    fractions.iter().find_map(search).transpose()
}

fn bonds(network: &Network) -> Vec<Bond> {
    let mut holders = vec![0; network.sizes.len()];
    for (tensor, legs) in network.tensors.iter().enumerate() {
        legs.iter().for_each(|&leg| holders[leg as usize] |= 1 << tensor);
    }
    let mut bonds: Vec<Bond> = Vec::new();
    for (leg, holders) in holders.into_iter().enumerate().filter(|&(_, holders)| holders != 0) {
        let place = bonds.iter().position(|bond| bond.holders == holders).unwrap_or_else(|| {
            bonds.push(Bond { holders, size: 1.0, summed: 1.0 });
            bonds.len() - 1
        });
        let size = network.sizes[leg] as f64;
        bonds[place].size *= size;
        bonds[place].summed *= if network.open[leg] { 1.0 } else { size };
    }
    bonds
}

/// The steps that build all `count` tensors into one, given one part of each set on the way.
fn unwind(count: usize, part_of: &dyn Fn(Set) -> Set) -> Vec<[usize; 2]> {
    let mut sets = vec![(1 << count) - 1];
    let mut splits = Vec::new();
    while let Some(set) = sets.pop() {
        if Set::count_ones(set) > 1 {
            let mut parts = [part_of(set), set ^ part_of(set)];
            parts.sort_by_key(|part| part.trailing_zeros());
            sets.extend(parts);
            splits.push(parts);
        }
    }
    splits.reverse();
    let number = |set: Set| match splits.iter().position(|[a, b]| a | b == set) {
        Some(step) => count + step,
        None => set.trailing_zeros() as usize,
    };
    splits.iter().map(|parts| parts.map(number)).collect()
}

fn among_all_sets(
    count: usize,
    bonds: &[Bond],
    max_size: f64,
    bound: f64,
) -> Option<Vec<[usize; 2]>> {
    let of_tensor =
        |tensor: usize| bonds.iter().copied().filter(move |b| b.holders >> tensor & 1 == 1);
    let bonds_of: Vec<Vec<Bond>> = (0..count).map(|tensor| of_tensor(tensor).collect()).collect();
    let all = (1usize << count) - 1;
    // The sizes of the labels that a set has, and of those that are summed within it.
    let (mut touched, mut summed) = (vec![1.0; all + 1], vec![1.0; all + 1]);
    let (mut costs, mut parts) = (vec![f64::INFINITY; all + 1], vec![0; all + 1]);
    for set in 1..=all {
        let rest = set & (set - 1);
        (touched[set], summed[set]) = (touched[rest], summed[rest]);
        for bond in &bonds_of[set.trailing_zeros() as usize] {
            touched[set] *= if bond.holders & rest as Set == 0 { bond.size } else { 1.0 };
            summed[set] *= if bond.holders & !set as Set == 0 { bond.summed } else { 1.0 };
        }
        let size = touched[set] / summed[set];
        if rest == 0 {
            costs[set] = 0.0;
            continue;
        }
        // Making a result costs at least its size, and so does using it.
        let mut best = if set == all { bound } else { bound - size };
        if size > max_size || size > best {
            continue;
        }
        // Later splits win ties, and the last one goes from left to right.
        let highest = 1 << set.ilog2();
        let (others, mut part) = (set ^ highest, 0usize);
        while part != others {
            part = part.wrapping_sub(others) & others;
            let before = costs[part] + costs[set ^ part];
            if before + size <= best {
                let cost = before + touched[set] / (summed[part] * summed[set ^ part]);
                if cost <= best {
                    (best, costs[set], parts[set]) = (cost, cost, part as Set);
                }
            }
        }
    }
    costs[all].is_finite().then(|| unwind(count, &|set| parts[set as usize]))
}

/// A connected set, contracted in its cheapest order so far.
#[derive(Clone, Copy)]
struct Cluster {
    set: Set,
    /// The tensors that share a label with it, and its own.
    reach: Set,
    part: Set,
    cost: f64,
    size: f64,
}

fn single_clusters(count: usize, bonds: &[Bond]) -> Vec<Cluster> {
    let single = |tensor: usize| {
        let set: Set = 1 << tensor;
        let own = bonds.iter().filter(|bond| bond.holders & set != 0);
        let reach = own.clone().fold(set, |reach, bond| reach | bond.holders);
        Cluster { set, reach, part: 0, cost: 0.0, size: own.map(|bond| bond.size).product() }
    };
    let mut singles = Vec::from_iter((0..count).map(single));
    // Pieces that share no label count as neighbours of the first tensor, so that they can join.
    let mut reached: Set = 1;
    while reached.count_ones() < count as u32 {
        let within = singles.iter().filter(|single| single.set & reached != 0);
        let mut grown = within.fold(reached, |grown, single| grown | single.reach);
        if grown == reached {
            let apart = reached.trailing_ones();
            singles[apart as usize].reach |= 1;
            singles[0].reach |= 1 << apart;
            grown |= 1 << apart;
        }
        reached = grown;
    }
    singles
}

fn among_connected_sets(
    count: usize,
    bonds: &[Bond],
    max_size: f64,
    bound: f64,
    work: &mut u64,
) -> Result<Option<Vec<[usize; 2]>>> {
    // By their number of tensors, each level from the cheapest.
    let mut levels = vec![Vec::new(), single_clusters(count, bonds)];
    let mut parts = FxHashMap::default();
    for members in 2..=count {
        let mut found: FxHashMap<Set, Cluster> = FxHashMap::default();
        for fewer in 1..=members / 2 {
            for (place, a) in levels[fewer].iter().enumerate() {
                let others = &levels[members - fewer];
                let others = if 2 * fewer == members { &others[..place] } else { others };
                let others =
                    &others[..others.partition_point(|b| a.cost + a.size + b.cost <= bound)];
                *work += others.len() as u64;
                for b in others.iter().filter(|b| a.set & b.set == 0 && a.reach & b.set != 0) {
                    *work += 2 * bonds.len() as u64;
                    let new = joined(a, b, bonds);
                    let later = if members == count { 0.0 } else { new.size };
                    if new.size <= max_size && new.cost + later <= bound {
                        let best = found.entry(new.set).or_insert(new);
                        *best = if new.cost < best.cost { new } else { *best };
                    }
                }
                ensure!(
                    *work <= MOST_WORK && parts.len() + found.len() <= MOST_SETS,
                    Value,
                    "contract: these {count} tensors have too many orders for the exact search; \
                     use the greedy one"
                );
            }
        }
        let mut level = Vec::from_iter(found.into_values());
        level.sort_unstable_by(|a, b| a.cost.total_cmp(&b.cost).then(a.set.cmp(&b.set)));
        parts.extend(level.iter().map(|cluster| (cluster.set, cluster.part)));
        levels.push(level);
    }
    Ok((!levels[count].is_empty()).then(|| unwind(count, &|set| parts[&set])))
}

fn joined(a: &Cluster, b: &Cluster, bonds: &[Bond]) -> Cluster {
    let (set, mut shared, mut summed) = (a.set | b.set, 1.0, 1.0);
    for bond in
        bonds.iter().filter(|bond| (bond.holders & a.set != 0) & (bond.holders & b.set != 0))
    {
        shared *= bond.size;
        summed *= if bond.holders & !set == 0 { bond.summed } else { 1.0 };
    }
    let step = a.size / shared * b.size;
    let (reach, cost) = (a.reach | b.reach, a.cost + b.cost + step);
    Cluster { set, reach, part: a.set, cost, size: step / summed }
}
