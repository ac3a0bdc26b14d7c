"""The passes by which Numba compiles a user's function."""

# mypy: allow-subclassing-any

from typing import Any

from numba.core.compiler import CompilerBase, DefaultPassBuilder
from numba.core.compiler_machinery import register_pass
from numba.core.typed_passes import NativeLowering
from numba.core.untyped_passes import InlineClosureLikes

from evallearn.native.constants import freeze_lists
from evallearn.native.generators import generators_inlined
from evallearn.native.guards import WatchingLoops


@register_pass(mutates_CFG=True, analysis_only=False)
class _NaturalCode(InlineClosureLikes):
    _name = "evallearn_natural_code"

    def run_pass(self, state: Any) -> bool:
        with generators_inlined():
            super().run_pass(state)
        freeze_lists(state.func_ir)
        return True


@register_pass(mutates_CFG=True, analysis_only=False)
class _WatchedLowering(NativeLowering):
    _name = "evallearn_watched_lowering"
    lowering_class = WatchingLoops


_REPLACED = {InlineClosureLikes: _NaturalCode, NativeLowering: _WatchedLowering}


class UsersCompiler(CompilerBase):
    """Numba's usual passes, with generators and constant lists allowed, and loops watched."""

    def define_pipelines(self) -> list[Any]:
        pipeline = DefaultPassBuilder.define_nopython_pipeline(self.state)
        pipeline.passes = [(_REPLACED.get(step, step), why) for step, why in pipeline.passes]
        pipeline.finalize()
        return [pipeline]
