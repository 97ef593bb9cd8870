"""Builds libbelay into the wheel, which therefore is for one platform and any Python 3."""

import subprocess
import tempfile
from pathlib import Path

from setuptools import Distribution, setup
from setuptools.command.bdist_wheel import bdist_wheel
from setuptools.command.build_py import build_py


class WithLibrary(build_py):
    def run(self) -> None:
        super().run()
        with tempfile.TemporaryDirectory() as out:
            subprocess.run(["make", "-s", "-C", Path(__file__).resolve().parent.parent / "c", f"OUT={out}"], check=True)
            self.copy_file(f"{out}/libbelay.so.0", f"{self.build_lib}/belay/libbelay.so.0")


class ForPlatform(Distribution):
    def has_ext_modules(self) -> bool:
        return True


class ForAnyPython(bdist_wheel):
    def get_tag(self) -> tuple[str, str, str]:
        return "py3", "none", super().get_tag()[2]


setup(distclass=ForPlatform, cmdclass={"build_py": WithLibrary, "bdist_wheel": ForAnyPython})
