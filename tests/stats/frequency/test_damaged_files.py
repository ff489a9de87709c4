"""Each reader on randomly damaged files: a result or an InputError that names the file."""

import random

import pytest

import lnre_spark as lnre

MODEL = lnre.GIGP(-0.5, 0.03, 0.01)
SAMPLE, WORDS = MODEL.sample(300), lnre.FrequencyList([70, 3, 1], ["the", "voilà", '"'])
ADJUSTED = lnre.fit_partition(lnre.fit(SAMPLE), lnre.GrowthCurve([100], [70]))
FORMATS = {
    "document.spc": (lnre.Spectrum([1, 2], [5, 3], N=20).write, lnre.Spectrum.read),
    "expected.spc": (MODEL.spectrum(999, 3).write, lnre.Spectrum.read),
    **{f"a.spc.{kind}": (SAMPLE.write, lnre.Spectrum.read) for kind in ("gz", "bz2", "xz")},
    "a.tfl": (WORDS.write, lnre.FrequencyList.read),
    "a.wfreq": (WORDS.write, lnre.FrequencyList.read),
    "a.vgc": (MODEL.growth_curve([10, 99]).write, lnre.GrowthCurve.read),
    "a.vocab": (WORDS.write, lnre.read_vocabulary),
    "a.csv": (lambda path: lnre.write_vocabulary(WORDS.types, path), lnre.read_vocabulary),
    "a.json": (lambda path: lnre.save_model(ADJUSTED, path), lnre.load_model),
}
PIECES = [
    *(bytes([byte]) for byte in b'\t\n\r ,;."-[]{}0\0\xff'),
    *(text.encode() for text in ("", "\ufeff", "²", "٣", "e999", "9" * 19, "9" * 400, "null")),
]
ROUNDS = 150


@pytest.mark.parametrize("name", FORMATS)
@pytest.mark.filterwarnings("error")
def test_only_input_errors_come_out(tmp_path, name):
    (write, read), path, rng = FORMATS[name], tmp_path / name, random.Random(name)
    write(path)
    clean, refused = path.read_bytes(), 0
    for _ in range(ROUNDS):
        data = bytearray(clean.replace(b"\t", rng.choice([b"\t", b","])))
        for _ in range(rng.randint(1, 3)):
            start = rng.randrange(len(data) + 1)
            data[start : start + rng.choice([0, 1, 1, 5, 99])] = rng.choice(PIECES)
        path.write_bytes(data)
        try:
            repr(read(path))
        except lnre.InputError as error:
            assert name in str(error) and "\n" not in str(error), data
            refused += 1
    assert refused
