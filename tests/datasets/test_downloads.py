"""Named downloads, against a loopback server, and the real files where they are present."""

import hashlib
import socket
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from svmbench.datasets import DataError, ReadOptions, catalogue, downloads, load

CONTENT = b"+1 1:2 2:1\n-1 1:-2\n"


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """An empty $SVMBENCH_DATA, with CONTENT as the published a1a and nobody serving it."""
    entry = downloads.Download("a1a", "", hashlib.sha256(CONTENT).hexdigest())
    monkeypatch.setitem(downloads.DOWNLOADS, "a1a", entry)
    monkeypatch.setenv("SVMBENCH_DATA", str(tmp_path / "cache"))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with socket.socket() as unanswered:
        unanswered.bind(("127.0.0.1", 0))
        port = unanswered.getsockname()[1]
        monkeypatch.setattr(downloads, "BASE_URL", f"http://127.0.0.1:{port}/")
        yield tmp_path / "cache"


@pytest.fixture
def replies(folder, monkeypatch):
    """The (status, body) pairs that a loopback server will give, in turn."""
    replies = []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            status, body = replies.pop(0)
            self.send_response(status)
            self.send_header("Content-Length", str(len(CONTENT)))
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, *arguments):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        monkeypatch.setattr(downloads, "BASE_URL", f"http://127.0.0.1:{server.server_port}/")
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield replies
        server.shutdown()


def available(name):
    return next(entry.available for entry in catalogue() if entry.name == name)


def test_a_set_is_downloaded_once(replies, capsys):
    replies += [(200, CONTENT), (500, b"")]
    assert not available("a1a")
    assert load("a1a").X.toarray().tolist() == [[2, 1], [-2, 0]]
    assert available("a1a")
    assert load("a1a").name == "a1a"
    output = capsys.readouterr()
    assert (len(replies), output.out, output.err.count("Downloading")) == (1, "", 1)


@pytest.mark.parametrize(
    ("reply", "expected"),
    [
        ((200, CONTENT.replace(b"2", b"3")), "wrong sha256"),
        ((200, CONTENT[:5]), "cannot download"),
        ((404, CONTENT), "answered 404"),
    ],
)
def test_a_failed_download_leaves_nothing(replies, folder, reply, expected):
    replies.append(reply)
    with pytest.raises(DataError, match=expected):
        load("a1a")
    assert not list(folder.iterdir())


def test_offline_says_what_to_put_where(folder):
    with pytest.raises(DataError) as caught:
        load("a1a")
    assert f"save {downloads.BASE_URL}a1a as {folder / 'a1a'}" in str(caught.value)


def test_a_read_only_folder_is_enough(folder):
    folder.mkdir()
    (folder / "a1a").write_bytes(CONTENT)
    folder.chmod(0o555)
    assert load("a1a").X.shape == (2, 2)
    assert len(list(folder.iterdir())) == 1
    folder.chmod(0o755)


def test_a_different_file_is_refused_and_kept(folder):
    folder.mkdir()
    (folder / "a1a").write_bytes(b"mine")
    with pytest.raises(DataError, match="sha256"):
        load("a1a")
    assert (folder / "a1a").read_bytes() == b"mine"


def real_file(name):
    path = downloads.data_folder() / name
    if not path.is_file():
        pytest.skip(f"{name} is not in $SVMBENCH_DATA")
    return str(path)


@pytest.mark.parametrize("name", ["heart_scale", "a1a"])
def test_real_sets_equal_scikit_learns_reading(name):
    from sklearn.datasets import load_svmlight_file

    X, y = load_svmlight_file(real_file(downloads.DOWNLOADS[name].file))
    dataset = load(name)
    assert abs(dataset.X - X).max() == 0
    assert dataset.y.tolist() == y.tolist()


@pytest.mark.parametrize(
    ("file", "options", "shape"),
    [
        ("leu.mat", {}, (38, 7129)),
        ("tables/wdbc.data", {"drop": ("1",)}, (569, 30)),
        ("tables/sonar.all-data", {}, (208, 60)),
        ("tables/spambase.data", {}, (4601, 57)),
        ("tables/ionosphere.arff", {}, (351, 34)),
        ("tables/breast-cancer-wisconsin.data", {"missing": "drop", "drop": ("1",)}, (683, 9)),
        ("tables/winequality-white.csv", {"positive": "6"}, (4898, 11)),
        ("tables/abalone.data", {"label": "1", "positive": "I"}, (4177, 8)),
    ],
)
def test_real_files(file, options, shape):
    assert load(real_file(file), options=ReadOptions(**options)).X.shape == shape
