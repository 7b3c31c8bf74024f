"""Import the modules that the arguments name, and use each where a misfit would show.

An argument "module:a,b" stands for `from module import a, b`, and "cuda" for a use of the GPU.
"""

import importlib
import sys


def main() -> None:
    wanted = sys.argv[1:]
    said = []
    for word in wanted:
        if word == "cuda":
            continue
        name, _, members = word.partition(":")
        module = importlib.import_module(name)
        for member in filter(None, members.split(",")):
            if not hasattr(module, member):
                importlib.import_module(name + "." + member)
        said.append((word + " " + str(getattr(module, "__version__", ""))).strip())
    if "torch" in wanted and "numpy" in wanted:
        # Beside the wrong NumPy, the import only warns.
        sys.modules["torch"].from_numpy(sys.modules["numpy"].zeros(1))
    if "cuda" in wanted:
        torch = sys.modules["torch"]
        ones = torch.ones(1, 1, 8, 8, device="cuda")
        torch.nn.functional.conv2d(ones @ ones, ones).sum().item()
        said.append("matmul and convolution on " + torch.cuda.get_device_name(0))
    print(", ".join(said))


main()
