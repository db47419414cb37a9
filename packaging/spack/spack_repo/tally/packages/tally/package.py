from pathlib import Path

from spack.package import EnvironmentModifications, depends_on, license, requires, variant, version
from spack_repo.builtin.build_systems.makefile import MakefilePackage


class Tally(MakefilePackage):
    """A one-sided PGAS runtime with the OpenSHMEM 1.6 API."""

    # The checkout that holds this file.
    git = Path(__file__).resolve().parents[6].as_uri()

    license("MIT OR Apache-2.0")

    version("main", branch="main")

    variant("fortran", default=True, description="Build the Fortran interface")
    variant("hwloc", default=True, description="Let oshrun place PEs by the machine's topology")
    variant("libfabric", default=False, description="Use this libfabric, for EFA and Slingshot")

    depends_on("c", type="build")
    depends_on("fortran", type="build", when="+fortran")
    depends_on("rust@1.95:", type="build")
    depends_on("pkgconfig", type="build", when="+hwloc")
    depends_on("hwloc@2.1:", when="+hwloc")
    depends_on("libfabric", type="run", when="+libfabric")

    requires("platform=linux")

    @property
    def build_targets(self) -> list[str]:
        return ["build", *self.options()]

    @property
    def install_targets(self) -> list[str]:
        return ["install", f"PREFIX={self.prefix}", *self.options()]

    def options(self) -> list[str]:
        hwloc = "yes" if self.spec.satisfies("+hwloc") else "no"
        return [f"HWLOC={hwloc}"] + ([] if self.spec.satisfies("+fortran") else ["FC="])

    def setup_run_environment(self, env: EnvironmentModifications) -> None:
        if self.spec.satisfies("+libfabric"):
            env.set("TALLY_LIBFABRIC", self.spec["libfabric"].libs[0])
