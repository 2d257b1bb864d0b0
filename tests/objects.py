"""Small TF2 SavedModels, whose object graphs are written as nested dictionaries."""

import json
from typing import NamedTuple

from checkpoints import Tensor, checkpoint, write
from graphs import FLOAT, binary, const, handle, meta_graph, node, save, signature
from restored_models import SAVER, restore, restore_all
from served import INT64, STRING, fill, init, table


class Weight(NamedTuple):
    name: str  # its `shared_name`
    python_name: str = ""  # if that is another


class Table(NamedTuple):
    name: str
    scope: str = ""  # of the node that looks in it


class Keras(dict):
    """An object of Keras 2, with its attributes."""

    def __init__(self, name, attributes, identifier="_tf_keras_layer"):
        super().__init__(attributes)
        self.name, self.identifier = name, identifier


def export(folder, root, used=None, initialized=True, weights=True):
    """The signature uses the weights and tables with these names, or all. Each weight has two floats."""
    objects, places = [root], [""]
    texts, graph, functions, keys, names = [], "", "", {}, []
    for number, (each, path) in enumerate(zip(objects, places, strict=True)):
        if isinstance(each, Weight):
            texts.append(f'variable {{ name: "{each.python_name or each.name}" }}')
            keys[each.name] = f"{path[1:]}/.ATTRIBUTES/VARIABLE_VALUE"
        elif isinstance(each, Table):
            texts.append(f'children {{ node_id: {len(objects)} local_name: "_create_resource" }} resource {{}}')
            objects.append(f"make_{number}")
            places.append("")
            body = table(shared=each.name).replace("node {", "node_def {")
            functions += f'function {{ signature {{ name: "make_{number}" }} {body} }}'
        elif isinstance(each, str):
            texts.append(f'function {{ concrete_functions: "{each}" }}')
        else:
            children = (f'children {{ node_id: {n} local_name: "{key}" }}' for n, key in enumerate(each, len(objects)))
            texts.append(f'{" ".join(children)} user_object {{ identifier: "{getattr(each, "identifier", "")}" }}')
            names += [(number, each.name)] if isinstance(each, Keras) else []
            objects += each.values()
            places += (f"{path}/{key}" for key in each)

    outputs, fills = {}, []
    for index, name in enumerate(keys):
        graph += handle(name, 2) + node(f"set_{index}", "AssignVariableOp", name, f"restore:{index}", dtype=FLOAT)
        graph += node(f"read_{index}", "ReadVariableOp", name, dtype=FLOAT)
        outputs[name] = f"read_{index}:0"
    graph += const("word", "", "STRING") + const("unknown", "", "INT64")
    for index, each in enumerate(each for each in objects if isinstance(each, Table)):
        maker, find = f"hash_table_{index}", f"{each.scope}/None_Lookup_{index}/LookupTableFindV2".lstrip("/")
        graph += table(maker, shared=each.name) + fill(f"fill_{index}", maker)
        graph += node(find, "LookupTableFindV2", maker, "word", "unknown", Tin=STRING, Tout=INT64)
        outputs[each.name] = f"{find}:0"
        fills += [f"^fill_{index}"] if initialized else []
    graph += const("path", 'string_val: "model"', "STRING") + node("init", "NoOp", *fills)
    graph += (restore(*keys.values()) if keys else "") + restore_all(*(f"set_{index}" for index in range(len(keys))))
    served = {name: tensor for name, tensor in outputs.items() if used is None or name in used}
    rest = signature("serving_default", {}, served) + init("init") + SAVER
    rest += f"object_graph_def {{ {' '.join(f'nodes {{ {text} }}' for text in texts)} }}"
    save(folder, meta_graph(f"{graph} library {{ {functions} }}", rest))

    described = (f"nodes {{ node_id: {n} metadata: {json.dumps(json.dumps({'name': name}))} }}" for n, name in names)
    files = {"keras_metadata.pb": binary(" ".join(described), "keras.SavedMetadata")} if names else {}
    return write(folder, files | (checkpoint({key: Tensor([1, 2]) for key in keys.values()}) if weights else {}))
