from pathlib import Path

import numpy as np

from eda.search.significance import _span


def test_dependent_columns_on_which_an_svd_fails_have_a_span():
    # The design of a run on 25 variables of five levels, which LAPACK's gesdd could not finish.
    with np.load(Path(__file__).with_name("dependent-columns.npz")) as stored:
        columns = stored["arr_0"]
    span = _span(columns)
    assert span.shape == (186, 114)
    assert np.allclose(span.T @ span, np.eye(114))
    assert np.allclose(span @ (span.T @ columns), columns)
