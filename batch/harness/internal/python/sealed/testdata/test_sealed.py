"""Tests of the sealed Python that need no sandbox."""

import os
import shutil
import tempfile
import time
import unittest
from pathlib import Path
from unittest import mock

from fleetproof_sealed.reading import runners
from fleetproof_sealed.running import forks
from fleetproof_sealed.testing import options, view, with_unittest
from fleetproof_sealed.testing.runner import Collected, combined, whole

CASE = "import unittest\nclass A(unittest.TestCase): pass\n"
BARE = "def test_a(): pass\n"
MANAGE = "from django.core.management import execute_from_command_line\n"


class InFolder(unittest.TestCase):
    def folder(self, files: dict[str, str]) -> Path:
        top = Path(tempfile.mkdtemp())
        self.addCleanup(shutil.rmtree, top)
        for name, text in files.items():
            (top / name).parent.mkdir(parents=True, exist_ok=True)
            (top / name).write_text(text)
        return top


class Options(unittest.TestCase):
    def test_only_what_cannot_work_is_dropped(self) -> None:
        for given, kept in {
            "--cov shop --cov-report=xml --import-mode=importlib": "--import-mode=importlib",
            "--cov --doctest-modules src": "--doctest-modules src",
            "-n auto --dist=loadfile -m fast": "-m fast",
            "-n4 -x --maxfail 2 -p mine tests": "-p mine tests",
            "-ra --strict-markers --no-cov": "-ra --strict-markers",
        }.items():
            self.assertEqual(options.neutralised(given.split()), kept.split())


class Runners(InFolder):
    def test_the_files_tell_the_runner(self) -> None:
        merged = {"test_a_fleetproof.py": "import pytest\n"}
        django = {"manage.py": MANAGE, "a/tests.py": CASE}
        for files, want in [
            ({"shop.py": ""}, {}),
            ({"docs/test_a.py": BARE}, {}),
            ({"tests.py": CASE}, {"unittest": ["tests.py"]}),
            ({"tests/testa.py": CASE}, {"unittest": ["tests/testa.py"]}),
            ({"tests.py": CASE, **merged}, {"unittest": ["tests.py"], "alone": [*merged]}),
            ({"tests.py": BARE}, {"pytest": True}),
            ({"tests.py": CASE, "tox.ini": "[pytest]\n"}, {"pytest": True}),
            ({"tests/test_a.py": CASE, "tests/conftest.py": ""}, {"pytest": True}),
            (django, {"django": "manage.py"}),
            ({**django, **merged}, {"django": "manage.py", "alone": [*merged]}),
            ({**django, "pytest.ini": "[pytest]\nDJANGO_SETTINGS_MODULE = a.settings\n"}, {"pytest": True}),
        ]:
            python = [name for name in files if name.endswith(".py")]
            tests = [name for name in python if Path(name).name.startswith(("test_", "tests"))]
            chosen = runners.choose(self.folder(files), ".", python, tests)
            self.assertEqual({key: value for key, value in chosen.items() if value}, want, files)


class Heard(dict[str, str]):
    def began(self, test: str) -> None:
        pass

    def ended(self, test: str, outcome: str, words: str) -> None:
        name = test.rpartition(".")[2]
        self[name] = combined(self.get(name), outcome)


class Unittest(InFolder):
    def test_every_way_to_end_has_an_outcome(self) -> None:
        text = """import unittest
class A(unittest.TestCase):
    def test_passes(self): pass
    def test_left_out(self): self.fail()
    def test_one_row_fails(self):
        for n in (1, 0, 1):
            with self.subTest(n): self.assertTrue(n)
    @unittest.skip("")
    def test_skipped(self): pass
    @unittest.expectedFailure
    def test_should_have_failed(self): pass
class B(unittest.TestCase):
    @classmethod
    def setUpClass(cls): raise OSError
    def test_never_starts(self): pass
"""
        top, collected, heard = (
            self.folder({"test_ends.py": text, "test_broken.py": "import absent"}),
            Collected(),
            Heard(),
        )
        with_unittest.collect([f"{top}/test_ends.py", f"{top}/test_broken.py"], collected)
        collected.run(whole(test for test in collected.tests if "left_out" not in test), heard)
        failed = dict.fromkeys(["test_one_row_fails", "test_should_have_failed", "test_never_starts"], "fail")
        self.assertEqual(heard, {"test_passes": "pass", "test_skipped": "skipped", **failed})
        self.assertIn("absent", collected.unloaded[f"{top}/test_broken.py"])


class View(InFolder):
    def test_what_a_test_wrote_is_undone(self) -> None:
        original, top = self.folder({"a/edited": "1", "a/b/removed": "2", "replaced": "3"}), self.folder({})
        shutil.copytree(original, top, dirs_exist_ok=True)
        (top / "from_start_up").write_text("4")
        (top / "link").symlink_to("a/edited")

        def contents() -> dict[Path, object]:
            return {path: (path.lstat().st_mode, path.is_file() and path.read_text()) for path in top.rglob("*")}

        before = contents()
        with mock.patch.multiple(view, ORIGINAL=str(original), SOURCE=str(top)):
            snapshot = view.Snapshot(str(top))
            for _ in range(2):  # the second time in folders that were made again
                for name in ("a/edited", "from_start_up", "a/b/new"):
                    (top / name).write_text("x")
                snapshot.restore()
                self.assertEqual(contents(), before)
                shutil.rmtree(top / "a/b")
                (top / "link").unlink()
                (top / "replaced").unlink()
                (top / "replaced/deep").mkdir(parents=True)
                snapshot.restore()
                self.assertEqual(contents(), before)


class Forks(unittest.TestCase):
    def test_a_child_that_only_waits_is_stopped(self) -> None:
        task = forks.Task(lambda _say: time.sleep(600), seconds=300, idle=0.2)
        forks.run_all([task], 1, 1 << 28)
        self.assertTrue(task.timed_out)
        self.assertLess(task.took, task.seconds)

    def test_a_process_that_a_child_leaves_does_not_hold_it(self) -> None:
        task = forks.Task(lambda _say: os.fork() or time.sleep(600), seconds=30)
        forks.run_all([task], 1, 1 << 28)
        self.assertEqual((task.timed_out, task.exit_code), (False, 0))
