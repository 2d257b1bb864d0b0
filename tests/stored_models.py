"""Small models as dictionaries of files, and archives of them."""

import io
import random
import tarfile
import zipfile

from checkpoints import Tensor, checkpoint, data_file
from graphs import binary, meta_graph
from packages import PATH, SERVE, asset, from_file, hash_table
from restored_models import SAVER, resource, restore, restore_all
from served import X, init, node

import tfacts
from tfacts.facts import folder
from tfacts.facts.assets import vocabulary_stop
from tfacts.facts.checkpoint import stored_data
from tfacts.facts.nesting import inside_version
from tfacts.facts.numbering import Numbering

DATA = data_file()


def model_files(weights=64, words=b"a\nb\n\nc\n", filename="words.txt"):
    """A model with a checkpoint of that many random floats, and a vocabulary whose blank line is a finding."""
    graph = X + node("y", "Identity", "x", T="type: DT_FLOAT") + node("init", "NoOp", "^fill")
    graph += PATH.replace('"path"', '"words"') + hash_table() + from_file(path="words")
    graph += PATH + restore("v") + resource("v", weights) + restore_all("v/set")
    rest = SERVE + init("init") + asset(filename, "words") + SAVER
    numbers = random.Random(0)
    tensors = {"v": Tensor([numbers.random() for _ in range(weights)])}
    return {"saved_model.pb": binary(meta_graph(graph, rest)), "assets/words.txt": words, **checkpoint(tensors)}


def under(prefix, files):
    return {prefix + name: content for name, content in files.items()}


def special(name, type, target=""):
    member = tarfile.TarInfo(name)
    member.type, member.linkname = type, target
    return member


def tar(files, *more, mode="w:gz", **options):
    """`more` are further members: each a `TarInfo`, or a name and a content."""
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode=mode, **options) as archive:
        for each in (*files.items(), *more):
            if isinstance(each, tarfile.TarInfo):
                archive.addfile(each)
            else:
                member = tarfile.TarInfo(each[0])
                member.size = len(each[1])
                archive.addfile(member, io.BytesIO(each[1]))
    return packed.getvalue()


def zipped(files, method=zipfile.ZIP_DEFLATED, zip64=False):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", method) as archive:
        for name, content in files.items():
            with archive.open(name, "w", force_zip64=zip64) as member:
                member.write(content)
    return packed.getvalue()


def outcome(path):
    """The facts that come from the model's files."""
    module = tfacts.load(path)._module
    ids = Numbering(module)
    return {
        table.__name__: sorted(table(ids)) for table in (*folder.TABLES, stored_data, vocabulary_stop, inside_version)
    }


def findings(path):
    """With the input's own name taken out."""
    return [
        (each.rule, each.message, str(each.site).replace(str(path), "MODEL"))
        for each in tfacts.load(path).check().findings
    ]


def contents(top):
    """The files but for the graph, whose fields a writer may put in another order."""
    files = (each for each in top.rglob("*") if each.is_file() and each.name != "saved_model.pb")
    return {each.relative_to(top).as_posix(): each.read_bytes() for each in files}
