import pytest

from svmbench.datasets import DataError, ReadOptions, load


@pytest.fixture
def read(tmp_path):
    """Saves text or bytes as a file and loads it. Keywords are ReadOptions."""

    def read(content, name="data.csv", task="classification", **options):
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return load(str(path), task=task, options=ReadOptions(**options))

    return read


@pytest.fixture
def refusal(read):
    """The one-line message with which `read` refuses its arguments."""

    def refusal(*arguments, **options):
        with pytest.raises(DataError) as caught:
            read(*arguments, **options)
        assert "\n" not in str(caught.value)
        return str(caught.value)

    return refusal
