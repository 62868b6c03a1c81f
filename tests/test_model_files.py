"""Which of a model's files the local embedder downloads."""

from fnmatch import fnmatch

import pytest

from memory_skill.models import embedding

hub = pytest.importorskip("huggingface_hub")


@pytest.mark.parametrize(
    ("published", "fetched"),
    [(["onnx/model.onnx", "model.safetensors"], "onnx/model.onnx"), (["model.safetensors"], "model.safetensors")],
)
def test_the_weights_are_fetched_only_when_no_onnx_file_is_published(tmp_path, monkeypatch, published, fetched):
    folder = tmp_path / "snapshot"

    def download(_, allow_patterns):
        for name in [*published, "onnx/model_O4.onnx"]:
            if any(fnmatch(name, pattern) for pattern in allow_patterns):
                (folder / name).parent.mkdir(parents=True, exist_ok=True)
                (folder / name).touch()
        return str(folder)

    monkeypatch.setattr(hub, "snapshot_download", download)
    monkeypatch.setattr(hub, "try_to_load_from_cache", lambda *_: None)
    assert embedding._locate("publisher/model") == folder
    assert [path.relative_to(folder).as_posix() for path in folder.rglob("*.*")] == [fetched]
