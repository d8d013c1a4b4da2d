//! jq's compiler and interpreter.

use std::cell::{Cell, RefCell};
use std::ffi::{CStr, c_char, c_void};
use std::ptr::null_mut;

use fumehood_sdk::info;

use super::ffi::{self, Jv, State};
use super::{Json, Layout, system};

/// The input values, as a filter reaches them through `input` and its like.
pub(crate) trait Inputs {
    fn next(&self) -> Option<Result<Json, String>>;
    /// The value of `input_filename`.
    fn file_name(&self) -> Json;
    /// The value of `input_line_number`.
    fn line(&self) -> usize;
}

/// What a running filter does next.
pub(crate) enum Step {
    Output(Json),
    /// It has no more outputs for this input.
    Done,
    /// It raised an error, and did not catch it.
    Failed(Json),
    /// It called `halt` or `halt_error`.
    Halted {
        status: i32,
        message: Option<Json>,
    },
    /// It used a builtin that needs a clock, a time zone or an environment.
    LeftOut(String),
}

/// What jq's callbacks share with the machine.
struct Shared<'a> {
    state: State,
    inputs: &'a dyn Inputs,
    messages: RefCell<Vec<String>>,
    left_out: Cell<Option<String>>,
}

thread_local! {
    /// The [`Shared`] of the machine that jq is working for. Some callbacks get no argument for it.
    static CURRENT: Cell<*const c_void> = const { Cell::new(std::ptr::null()) };
}

/// Why a filter did not compile.
pub(crate) enum Rejected {
    Messages(Vec<String>),
    /// As [`Step::LeftOut`].
    LeftOut(String),
}

/// A compiled filter.
pub(crate) struct Machine<'a>(Shared<'a>);

impl<'a> Machine<'a> {
    pub(crate) fn compile<'name>(
        filter: &CStr,
        variables: impl IntoIterator<Item = (&'name str, Json)>,
        inputs: &'a dyn Inputs,
    ) -> Result<Self, Rejected> {
        let state = ffi::jq_init();
        assert!(!state.is_null(), "jq has no memory to start with");
        let machine =
            Self(Shared { state, inputs, messages: RefCell::default(), left_out: Cell::default() });
        machine.configure();
        let variables = Json::object(variables).into_raw();
        // SAFETY: the state is live, and the variables are an object that is given away.
        let compiled =
            machine.enter(|| unsafe { ffi::jq_compile_args(state, filter.as_ptr(), variables) });
        match machine.0.left_out.take() {
            Some(builtin) => Err(Rejected::LeftOut(builtin)),
            None if compiled == 0 => Err(Rejected::Messages(machine.0.messages.take())),
            None => Ok(machine),
        }
    }

    /// Sets what the `jq` command sets.
    fn configure(&self) {
        let state = self.0.state;
        let modules = ["~/.jq", "$ORIGIN/../lib/jq", "$ORIGIN/../lib"].map(Json::string);
        let attributes = [
            ("JQ_LIBRARY_PATH", modules.into_iter().collect()),
            ("JQ_ORIGIN", Json::string(".")),
            ("PROGRAM_ORIGIN", Json::string(".")),
        ];
        ffi::onig_set_parse_depth_limit(1024);
        // SAFETY: the state is live, each value is given away, and no callback reads its data.
        unsafe {
            for (name, value) in attributes {
                ffi::jq_set_attr(state, Json::string(name).into_raw(), value.into_raw());
            }
            ffi::jq_set_error_cb(state, on_error, null_mut());
            ffi::jq_set_debug_cb(state, on_debug, null_mut());
            ffi::jq_set_stderr_cb(state, on_stderr, null_mut());
            ffi::jq_set_input_cb(state, on_input, null_mut());
        }
    }

    /// Makes a call into jq that may call back.
    fn enter<T>(&self, call: impl FnOnce() -> T) -> T {
        let outer = CURRENT.replace((&raw const self.0).cast());
        let result = call();
        CURRENT.set(outer);
        result
    }

    /// Runs the filter on one input. The steps end with the first that is not an output.
    pub(crate) fn run(&mut self, input: Json) -> impl Iterator<Item = Step> {
        // SAFETY: the state has a compiled filter, and the input is given away.
        unsafe { ffi::jq_start(self.0.state, input.into_raw(), 0) };
        let mut running = true;
        std::iter::from_fn(move || {
            let step = running.then(|| self.step())?;
            running = matches!(step, Step::Output(_));
            Some(step)
        })
    }

    fn step(&self) -> Step {
        let state = self.0.state;
        // SAFETY: the filter was started and has not ended, and what jq returns is the caller's.
        let result = self.enter(|| unsafe { Json::from_raw(ffi::jq_next(state)) });
        if let Some(builtin) = self.0.left_out.take() {
            return Step::LeftOut(builtin);
        }
        match result {
            Some(Ok(output)) => Step::Output(output),
            Some(Err(error)) => Step::Failed(error),
            None => self.halt().unwrap_or(Step::Done),
        }
    }

    fn halt(&self) -> Option<Step> {
        let state = self.0.state;
        // SAFETY: the state is live, and both values are copies for the caller.
        (unsafe { ffi::jq_halted(state) } != 0).then(|| unsafe {
            let status = valid(ffi::jq_get_exit_code(state)).and_then(|code| code.as_number());
            let message = valid(ffi::jq_get_error_message(state));
            Step::Halted { status: status.unwrap_or(0.0) as i32, message }
        })
    }
}

impl Drop for Machine<'_> {
    fn drop(&mut self) {
        // SAFETY: the state is live, and is not used again.
        unsafe { ffi::jq_teardown(&raw mut self.0.state) }
    }
}

/// Takes over a value that jq returned, unless it is invalid.
///
/// # Safety
///
/// The caller must own `raw`.
unsafe fn valid(raw: Jv) -> Option<Json> {
    // SAFETY: the caller owns it.
    unsafe { Json::from_raw(raw) }?.ok()
}

fn with_current<T>(act: impl FnOnce(&Shared<'_>) -> T) -> T {
    // SAFETY: the pointer is null except in `enter`, which borrows what it points to.
    let shared = unsafe { CURRENT.get().cast::<Shared<'_>>().as_ref() };
    act(shared.expect("jq calls back only while it compiles or runs a filter"))
}

extern "C" fn on_error(_: *mut c_void, message: Jv) {
    // SAFETY: a callback owns its message.
    let message = unsafe { Json::from_raw(message) };
    if let Some(Ok(message) | Err(message)) = message {
        with_current(|shared| shared.messages.borrow_mut().push(message.raw(Layout::COMPACT)));
    }
}

extern "C" fn on_debug(_: *mut c_void, value: Jv) {
    // SAFETY: a callback owns its message.
    if let Some(value) = unsafe { valid(value) } {
        info!("[\"DEBUG:\",{}]", value.dump(Layout::COMPACT));
    }
}

extern "C" fn on_stderr(_: *mut c_void, value: Jv) {
    // SAFETY: a callback owns its message.
    if let Some(value) = unsafe { valid(value) } {
        info!("{}", value.raw(Layout::COMPACT));
    }
}

extern "C" fn on_input(_: State, _: *mut c_void) -> Jv {
    match with_current(|shared| shared.inputs.next()) {
        Some(Ok(value)) => value.into_raw(),
        // SAFETY: the message is given away.
        Some(Err(message)) => unsafe { ffi::jv_invalid_with_msg(Json::string(message).into_raw()) },
        None => ffi::jv_invalid(),
    }
}

#[cfg_attr(target_family = "wasm", unsafe(no_mangle))]
extern "C" fn jq_util_input_get_current_filename(_: State) -> Jv {
    with_current(|shared| shared.inputs.file_name()).into_raw()
}

#[cfg_attr(target_family = "wasm", unsafe(no_mangle))]
extern "C" fn jq_util_input_get_current_line(_: State) -> Jv {
    ffi::jv_number(with_current(|shared| shared.inputs.line()) as f64)
}

/// Stops the filter, since `c/system.c` was asked for what the tool lacks.
#[cfg_attr(target_family = "wasm", unsafe(no_mangle))]
unsafe extern "C" fn leave_out(builtin: *const c_char) {
    if system::is_allowed() {
        return;
    }
    // SAFETY: the caller passes a string literal.
    let builtin = unsafe { CStr::from_ptr(builtin) };
    with_current(|shared| {
        shared.left_out.set(Some(builtin.to_string_lossy().into_owned()));
        // SAFETY: the state is live, and is halted only once.
        unsafe {
            if ffi::jq_halted(shared.state) == 0 {
                ffi::jq_halt(shared.state, ffi::jv_invalid(), ffi::jv_invalid());
            }
        }
    });
}
