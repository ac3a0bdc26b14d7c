from evallearn.fitting.form import MAX_SCORE

__all__ = ["MAX_SCORE"]
