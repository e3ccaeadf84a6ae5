# SPDX-License-Identifier: MIT OR Apache-2.0
"""The part of the Python package's build that pyproject.toml cannot say."""

import sys

from setuptools import Extension, setup

sys.path.insert(0, "python")

from building import extension, tree  # noqa: E402

setup(
    version=tree.version(),
    setup_requires=extension.REQUIREMENTS,
    ext_modules=[Extension("j2kcuda._core", sources=[], py_limited_api=True)],
    cmdclass={"build_ext": extension.BuildExtension},
    # build/ is quickstart's.
    options={"build": {"build_base": "build-python"}, "bdist_wheel": {"py_limited_api": "cp311"}},
)
