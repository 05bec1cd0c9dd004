//! The pool runs each task once, whatever else is going on.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::thread;
use std::time::{Duration, Instant};

use rushlight_threads::{count, for_each, reset_after_fork, set_count};

fn assert_each_runs_once(tasks: usize) {
    let runs: Vec<_> = (0..tasks).map(|_| AtomicUsize::new(0)).collect();
    for_each(tasks, &|task| _ = runs[task].fetch_add(1, Relaxed));
    assert!(runs.iter().all(|runs| runs.load(Relaxed) == 1));
}

fn assert_two_tasks_meet() {
    let (arrived, start) = (AtomicUsize::new(0), Instant::now());
    for_each(2, &|_| {
        arrived.fetch_add(1, Relaxed);
        while arrived.load(Relaxed) < 2 {
            assert!(start.elapsed() < Duration::from_secs(30), "no worker came");
            thread::yield_now();
        }
    });
}

// One test, since the pool is global and a busy pool runs other callers' work serially.
#[test]
fn every_task_runs_once() {
    for threads in [1, 2, 5, 3] {
        set_count(threads);
        assert_eq!(count(), threads);
        (0..500).for_each(|round| assert_each_runs_once(round % 37));
    }
    for_each(4, &|_| assert_each_runs_once(9));
    thread::scope(|scope| {
        for _ in 0..3 {
            scope.spawn(|| (0..200).for_each(assert_each_runs_once));
        }
    });

    let panic = std::panic::catch_unwind(|| for_each(8, &|task| assert!(task != 7, "seven")));
    assert_eq!(panic.unwrap_err().downcast_ref(), Some(&"seven"));

    thread::sleep(Duration::from_millis(50));
    assert_two_tasks_meet();
    reset_after_fork();
    assert_two_tasks_meet();
}
