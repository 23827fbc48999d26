import pytest

from wasptui.core.drafts.model import DraftCollection, DraftStep, Imported
from wasptui.core.errors import LoadError
from wasptui.core.importers import formats
from wasptui.core.importers.pipeline import import_text


def test_a_registered_format_is_read_cleaned_up_and_named(monkeypatch, tmp_path):
    def read(source):
        step = DraftStep({"name": "Ping", "url": source.document["ping"]})
        return Imported([DraftCollection("pings", steps=[step])])

    pings = formats.Format("a ping list", lambda source: "ping" in source.document, read)
    monkeypatch.setattr(formats, "FORMATS", (*formats.FORMATS, pings))

    imported = import_text('{"ping": "https://example.test/?token=hunter2hunter2"}', None, tmp_path)
    assert list(imported.secrets.values()) == ["hunter2hunter2"]
    with pytest.raises(LoadError, match=r"^this is not a curl command, .* config or a ping list$"):
        import_text("{}", None, tmp_path)
