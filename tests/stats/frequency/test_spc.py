import bz2
import gzip
import lzma

import pytest
from hypothesis import given
from hypothesis import strategies as st

from lnre_spark.errors import InputError
from lnre_spark.stats.frequency.frequency_list import FrequencyList
from lnre_spark.stats.frequency.spectrum import Spectrum
from lnre_spark.stats.models.zipf_mandelbrot import ZM
from tests.zipfr import run_r

CLEAN = Spectrum([1, 2, 100000], [1200, 3, 1])


def read(folder, content, name="a.spc", **options):
    (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return Spectrum.read(folder / name, **options)


@given(st.dictionaries(st.integers(1, 9) | st.just(2**40), st.integers(0, 999)), st.integers(0, 9))
def test_reads_back_what_it_wrote(tmp_path_factory, classes, echoes):
    path = tmp_path_factory.getbasetemp() / "round.spc"
    token = Spectrum(list(classes), list(classes.values()))
    document = Spectrum(token.m, token.counts, N=token.N + echoes)
    for spectrum in token, document, token.cut(4), token.interpolate(token.N / 3, 5):
        spectrum.write(path)
        assert Spectrum.read(path) == spectrum


def test_variances_and_three_decimals_read_back(tmp_path):
    for spectrum in ZM(0.5, 0.01).spectrum(1000), Spectrum([1, 2], [1.125, 3]):
        spectrum.write(tmp_path / "a.spc")
        assert Spectrum.read(tmp_path / "a.spc") == spectrum


@pytest.mark.parametrize(("suffix", "module"), [("gz", gzip), ("bz2", bz2), ("xz", lzma)])
def test_compression_follows_the_name_and_misnamed_files_are_read(tmp_path, suffix, module):
    path = tmp_path / f"a.spc.{suffix}"
    CLEAN.write(path)
    text = module.decompress(path.read_bytes())
    assert text == b"m\tVm\n1\t1200\n2\t3\n100000\t1\n"
    assert Spectrum.read(path) == CLEAN == read(tmp_path, text, path.name)


@pytest.mark.parametrize(
    "text",
    [
        "\ufeffm,Vm\r\n1,1200\r\n2,3\r\n1e+05,1\r\n",
        "Spectrum of Brown;;\n;;\nM;VM;\n1;1200;\n;;\n2;3;\n3;0;\n1.00E+05;1;",
        '"","Vm","m"\n"1",3,2\n"2",1200,1\n"3",1,100000\n',
        "m\tVm\tnote\r 1\t1200.0\tx\r2\t3\t\r100000\t1\t\r\r",
        "m\tVm\tnote\n1\t1200\tx\n2\t3\n100000\t1\n",
        '"Note, if any",m,Vm\n"two\nlines",1,1200\n,2,3\n,100000,1\n',
    ],
)
def test_spreadsheets_read_like_the_clean_file(tmp_path, text):
    assert read(tmp_path, text) == CLEAN


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "no header with the columns m and Vm"),
        ("1\t5\n2\t3\n", "no header"),
        ("m\tVm\n1\t5\n\n1\t3\n", "line 4: m 1 is on line 2 too"),
        ("m,Vm\n1,1,200\n", "line 2: 3 cells"),
        ("m;Vm\n1;1,200\n", "line 2: Vm is '1,200'"),
        ("m;Vm\n1;1.200\n2;3\n", "line 2: Vm is '1.200'"),
        ("m;Vm\n1;3.400\n2;1.200\n", "line 2: Vm is '3.400'"),
        ("m,Vm,vm\n1,5,6\n", "line 1: 2 columns are named 'vm'"),
        ('"m,Vm"\n"1,5"\n', "line 1: 0 columns are named 'm'"),
        ("m,Vm,Spectrum N\n1,5,4\n", "a.spc: N = 4 is less than"),
        pytest.param("m,Vm\n1," + "9" * 5000, "line 2: Vm is '999", id="endless number"),
        ("m,Vm\n1,5\nTotal,5\n", "line 3: m is 'Total'"),
        ("m,Vm\n1,-5\n", "line 2: Vm is '-5'"),
        ("m,Vm\n1,nan\n", "line 2: Vm is 'nan'"),
        ("m,Vm\n1\n", "line 2: Vm is ''"),
        ("m\tVm\n1\t5\n".encode("utf-16"), "a.spc is not valid utf-8.*encoding="),
        ("m\tVm\n1\t5\n".encode("utf-16-le"), "NUL bytes.*encoding="),
        (b"PK\x03\x04\x14\0", "is a workbook"),
        (gzip.compress(b"m\tVm\n1\t5\n")[:-9], "cannot read .*a.spc"),
    ],
)
def test_a_doubtful_file_is_refused_by_its_line(tmp_path, content, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, content)


def test_encoding(tmp_path):
    assert read(tmp_path, "m\tVm\n1\t5\n".encode("utf-16"), encoding="utf-16").V == 5


def test_zipfr_reads_what_we_write(tmp_path):
    model = ZM(0.5, 0.01)
    written = {
        "token.spc.gz": CLEAN,
        "document.spc": Spectrum([1, 2], [5, 3], N=13),
        "expected.spc": model.spectrum(1000),
        "words.tfl.bz2": FrequencyList([100000, 1, 2], ['"', "#a", "b c"]),
        "curve.vgc.xz": model.growth_curve([100, 100000], m_max=2),
    }
    for name, each in written.items():
        each.write(tmp_path / name)
    program = """
        for (x in list(read.spc(files[1]), read.spc(files[2]), read.tfl(files[4])))
            cat(N(x), V(x), "");
        cat(VVm(read.spc(files[3]), 1), VVm(read.vgc(files[5]), 2)[2])
    """
    found = [float(word) for word in run_r(program, *(tmp_path / name for name in written))]
    variances = [model.VVm(1, 1000), model.VVm(2, 100000)]
    assert found == pytest.approx([101206, 1204, 13, 9, 100003, 3, *variances])
