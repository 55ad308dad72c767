"""What the estimators share: saving and loading without pickle."""

from pathlib import Path
from typing import Self

from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted

from ...acquisition import InputError
from ..archive import load_model, save_model


class SavedEstimator(BaseEstimator):
    """Saves its settings and every attribute that ends in `_`: arrays, plain values and dataclasses."""

    def save(self, path: Path | str) -> None:
        check_is_fitted(self)
        settings = self.get_params(deep=False)
        # A generator's state has been used up by the fit, and only a number can repeat it.
        if not isinstance(settings.get("random_state", 0), int):
            settings["random_state"] = None
        learnt = {name: value for name, value in vars(self).items() if name.endswith("_")}
        # Column names come as an array of objects, which only pickle could store.
        learnt.pop("feature_names_in_", None)
        save_model(path, {"estimator": type(self).__name__, "settings": settings, "learnt": learnt})

    @classmethod
    def load(cls, path: Path | str) -> Self:
        saved = load_model(path)
        if not isinstance(saved, dict) or saved.get("estimator") != cls.__name__:
            raise InputError(
                f"{path} does not hold a saved {cls.__name__}. Load it with the class that saved it."
            )
        estimator = cls(**saved["settings"])
        vars(estimator).update(saved["learnt"])
        return estimator
