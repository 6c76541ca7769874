"""Maps the kernels/ folder to the package `ble_kernels`; all else is in pyproject.toml."""

from setuptools import find_packages, setup

setup(
    packages=[
        *find_packages(include=["ble_torch*"]),
        "ble_kernels",
        *(f"ble_kernels.{name}" for name in find_packages("kernels")),
    ],
    package_dir={"ble_kernels": "kernels"},
    package_data={"": ["py.typed", "*.html", "*.xml", "*.toml", "*.safetensors"]},
)
