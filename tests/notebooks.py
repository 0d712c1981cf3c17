"""Run a notebook's cells in this process, which is much quicker than starting a kernel."""

import json

from bplib.paths import shipped_root


def run_notebook(name, output_dir, **parameters):
    """Returns the report that the notebook wrote."""
    (path,) = (shipped_root() / "notebooks").glob(f"{name}_*.ipynb")
    names = {}
    for cell in json.loads(path.read_text("utf-8"))["cells"]:
        if cell["cell_type"] == "code":
            exec(compile("".join(cell["source"]), f"{path.name}:{cell['id']}", "exec"), names)
            if "parameters" in cell["metadata"].get("tags", []):
                assert parameters.keys() <= names.keys()
                names |= {
                    "study": "scenes",
                    "n_boot": 30,
                    "output_dir": str(output_dir),
                } | parameters
    return json.loads((output_dir / "reports" / f"{path.stem}.json").read_text("utf-8"))
