//! Runs bashkit's one future, and waits in the host whenever all its parts wait for an event.

use std::future::poll_fn;
use std::pin::pin;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, Weak};
use std::task::{Context, Poll, Wake, Waker};

use fumehood_sdk::process::{self, Event};

/// An event that a future waits for.
struct Waiter {
    event: Event,
    has_happened: AtomicBool,
    waker: Mutex<Waker>,
}

/// The waiters, of which a dropped future's are dead.
static WAITERS: Mutex<Vec<Weak<Waiter>>> = Mutex::new(Vec::new());

/// Whether the future has asked to be polled again.
struct Woken(AtomicBool);

impl Wake for Woken {
    fn wake(self: Arc<Self>) {
        self.0.store(true, Ordering::Relaxed);
    }
}

/// Locks a mutex. There is one thread, and a panic ends the process.
pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Runs a future to its end. There is no result if its parts wait only for each other.
pub(crate) fn block_on<F: Future>(future: F) -> Option<F::Output> {
    let mut future = pin!(future);
    let woken = Arc::new(Woken(AtomicBool::new(false)));
    let waker = Waker::from(Arc::clone(&woken));
    loop {
        if let Poll::Ready(output) = future.as_mut().poll(&mut Context::from_waker(&waker)) {
            return Some(output);
        }
        if !woken.0.swap(false, Ordering::Relaxed) {
            wait_in_host()?;
        }
    }
}

fn wait_in_host() -> Option<()> {
    let mut all = lock(&WAITERS);
    all.retain(|weak| weak.upgrade().is_some_and(|one| !one.has_happened.load(Ordering::Relaxed)));
    let waiters: Vec<Arc<Waiter>> = all.iter().filter_map(Weak::upgrade).collect();
    if waiters.is_empty() {
        return None;
    }
    let events: Vec<&Event> = waiters.iter().map(|waiter| &waiter.event).collect();
    for index in process::wait_for_any(&events) {
        waiters[index].has_happened.store(true, Ordering::Relaxed);
        lock(&waiters[index].waker).wake_by_ref();
    }
    Some(())
}

/// Lets the rest of the script go on until an event has happened.
pub(crate) async fn until(event: Event) {
    let waker = Mutex::new(Waker::noop().clone());
    let waiter = Arc::new(Waiter { event, has_happened: AtomicBool::new(false), waker });
    lock(&WAITERS).push(Arc::downgrade(&waiter));
    poll_fn(|context| {
        if waiter.has_happened.load(Ordering::Relaxed) {
            return Poll::Ready(());
        }
        lock(&waiter.waker).clone_from(context.waker());
        Poll::Pending
    })
    .await
}

/// Runs two futures to their ends.
pub(crate) async fn both(first: impl Future<Output = ()>, second: impl Future<Output = ()>) {
    let mut first = pin!(first);
    let mut second = pin!(second);
    let mut is_first_done = false;
    let mut is_second_done = false;
    poll_fn(|context| {
        is_first_done = is_first_done || first.as_mut().poll(context).is_ready();
        is_second_done = is_second_done || second.as_mut().poll(context).is_ready();
        if is_first_done && is_second_done { Poll::Ready(()) } else { Poll::Pending }
    })
    .await
}

/// Runs `main` to its end, and `side` for as long as that takes. There is no result if `side` ends first.
pub(crate) async fn unless<T>(
    main: impl Future<Output = T>,
    side: impl Future<Output = ()>,
) -> Option<T> {
    let mut main = pin!(main);
    let mut side = pin!(side);
    poll_fn(|context| match main.as_mut().poll(context) {
        Poll::Ready(output) => Poll::Ready(Some(output)),
        Poll::Pending => side.as_mut().poll(context).map(|()| None),
    })
    .await
}

/// The result of a future, if it has one without waiting.
pub(crate) fn at_once<F: Future>(future: F) -> Option<F::Output> {
    match pin!(future).poll(&mut Context::from_waker(Waker::noop())) {
        Poll::Ready(output) => Some(output),
        Poll::Pending => None,
    }
}

/// Lets the other parts of the script go on once.
pub(crate) async fn yield_turn() {
    let mut has_yielded = false;
    poll_fn(|context| {
        if std::mem::replace(&mut has_yielded, true) {
            return Poll::Ready(());
        }
        context.waker().wake_by_ref();
        Poll::Pending
    })
    .await
}
