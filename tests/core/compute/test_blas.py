from threadpoolctl import threadpool_info, threadpool_limits

from phylolens.core.compute.blas import one_blas_thread


def test_the_setting_comes_back_when_the_last_user_leaves():
    def threads():
        return {it["num_threads"] for it in threadpool_info() if it["user_api"] == "blas"}

    with one_blas_thread():  # which loads SciPy's library
        pass
    with threadpool_limits(2, "blas"):
        before, first, second = threads(), one_blas_thread(), one_blas_thread()
        first.__enter__()
        second.__enter__()
        first.__exit__(None, None, None)
        assert threads() <= {1}
        second.__exit__(None, None, None)
        assert threads() == before
