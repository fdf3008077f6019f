"""Compiling a kernel and its parts in one go, and loading it without the compiler.

numba optimizes each function three times and makes machine code of it, and then does all that again
in every caller. Here a part stays as it was written until its kernel is optimized. That relies on
numba's inner workings, so `kernels` imports this only for a version that it was tried with.
"""

from typing import Any

from numba.core.caching import FunctionCache
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler
from numba.core.runtime import rtsys
from numba.core.typed_passes import NopythonRewrites
from numba.core.untyped_passes import InlineClosureLikes

# They inline comprehensions and fuse array expressions, of which a lean kernel has none.
_FOR_ARRAYS = (InlineClosureLikes, NopythonRewrites)


class _KernelCode(JITCodeLibrary):  # type: ignore[misc]
    def _optimize_functions(self, module: Any) -> None:
        module.data_layout = str(self.codegen.target_data)


class _PartCode(_KernelCode):
    def _optimize_final_module(self) -> None:
        self._shared_module = self._final_module.clone()
        for module, linkage in (
            (self._shared_module, "linkonce_odr"),
            # No machine code is made of such a function.
            (self._final_module, "available_externally"),
        ):
            for function in module.functions:
                if not function.is_declaration and function.linkage.name != "internal":
                    function.linkage = linkage


class InOneGo(Compiler):  # type: ignore[misc]
    def compile_extra(self, function: Any) -> Any:
        kind = _PartCode if self.state.flags.no_cpython_wrapper else _KernelCode
        self.state.library = kind(self.state.targetctx.codegen(), function.__qualname__)
        self.state.library.enable_object_caching()
        return super().compile_extra(function)

    def define_pipelines(self) -> Any:
        (pipeline,) = super().define_pipelines()
        if not self.state.flags.nrt:
            pipeline.passes = [each for each in pipeline.passes if each[0] not in _FOR_ARRAYS]
            pipeline.finalize()
        return [pipeline]


class _CodeCache(FunctionCache):  # type: ignore[misc]
    def load_overload(self, signature: Any, context: Any) -> Any:
        """numba would first import all that it can compile. Machine code needs only the runtime."""
        rtsys.initialize(context)
        with self._guard_against_spurious_io_errors():
            return self._load_overload(signature, context)


def keep_on_disk(compiled: Any) -> None:
    compiled._cache = _CodeCache(compiled.py_func)
