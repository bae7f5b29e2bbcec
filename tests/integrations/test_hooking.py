"""The registry behind `install()`, and threads."""

import subprocess
import sys
import textwrap
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
import wrapt

import runguard
from runguard import integrations
from runguard.integrations import threads

IS_HOOKED = "print(type(vars(openai._base_client.SyncAPIClient)['request']).__name__)"


def output_of(program):
    done = subprocess.run([sys.executable, "-c", textwrap.dedent(program)], capture_output=True, text=True, check=True)
    assert not done.stderr
    return done.stdout.split()


@pytest.mark.parametrize("first", ["openai", "runguard.integrations.openai"])
def test_a_library_imported_after_install_is_hooked_and_no_other_is_imported(first):
    libraries = set(integrations.INTEGRATIONS) - {"threading", "openai"}
    program = f"""
        import sys, runguard
        runguard.install()
        print("openai" in sys.modules)
        import {first}, openai
        {IS_HOOKED}
        print(bool({libraries} & sys.modules.keys()))
        runguard.uninstall()
        {IS_HOOKED}
    """

    assert output_of(program) == ["False", "FunctionWrapper", "False", "function"]


def test_every_library_can_be_imported_after_install():
    """One that is hooked while another is half imported would fail, and stay unguarded."""
    program = """
        import importlib, warnings, runguard
        from runguard.integrations import INTEGRATIONS, is_hooked
        warnings.simplefilter("ignore")
        runguard.install()
        for library in INTEGRATIONS:
            importlib.import_module(library)
        print([library for library in INTEGRATIONS if not is_hooked(library)])
        from langchain_core.language_models import BaseChatModel
        print(type(vars(BaseChatModel)["_iter_v2_events"]).__name__)
    """

    assert output_of(program) == ["[]", "FunctionWrapper"]


def test_a_library_imported_after_uninstall_is_left_alone():
    assert output_of(f"import runguard; runguard.install(); runguard.uninstall(); import openai; {IS_HOOKED}") == [
        "function"
    ]


def test_installing_twice_hooks_once_and_uninstall_puts_back_the_original():
    original = vars(threading.Thread)["start"]

    runguard.install()
    runguard.install()
    assert vars(threading.Thread)["start"].__wrapped__ is original
    runguard.uninstall()

    assert vars(threading.Thread)["start"] is original


def test_uninstall_leaves_somebody_elses_wrapper_in_place(monkeypatch):
    monkeypatch.setattr(threading.Thread, "start", threading.Thread.start)  # put back when the test ends
    runguard.install()
    theirs = wrapt.wrap_function_wrapper(threading.Thread, "start", lambda start, _, args, kwargs: start(*args))

    runguard.uninstall()

    assert vars(threading.Thread)["start"] is theirs
    with runguard.session():
        assert session_in_a_thread() is None


def test_a_failure_to_hook_is_logged_and_taken_back(monkeypatch, faults):
    original, hook = vars(threading.Thread)["start"], threads.hook
    monkeypatch.setattr(threads, "hook", lambda patches: (hook(patches), patches.wrap(threading, "renamed", None)))

    runguard.install()

    assert "hooking threading" in faults.pop()
    assert vars(threading.Thread)["start"] is original


def session_in_a_thread():
    seen = []
    thread = threading.Thread(target=lambda: seen.append(runguard.current_session()))
    thread.start()
    thread.join()
    return seen[0]


def test_a_thread_joins_the_session_that_started_it():
    runguard.install()

    with runguard.session() as session:
        assert session_in_a_thread() is session


def test_a_pools_worker_joins_the_session_of_each_task_in_turn():
    runguard.install()

    with ThreadPoolExecutor(1) as pool, runguard.session("first") as first:
        assert pool.submit(runguard.current_session).result() is first
        with runguard.session("second") as second:
            assert next(pool.map(lambda _: runguard.current_session(), [1])) is second
        with runguard.sdk.context.Inside(None):
            assert pool.submit(runguard.current_session).result() is None


def test_a_thread_that_outlives_its_session_does_not_rejoin_it():
    runguard.install()
    later, seen = threading.Event(), []
    thread = threading.Thread(target=lambda: later.wait(60) and seen.append(runguard.current_session()))
    with runguard.session("ticket"):
        thread.start()

    with runguard.session("ticket"):
        later.set()
        thread.join()

    assert seen == [None]
