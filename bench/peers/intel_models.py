"""The Intel extension's logistic regression and forest on one thread. Its 2025 release calls
private functions that scikit-learn 1.9 has changed, so these call the code beneath its checks.
"""

import daal4py
import numpy as np
import onedal.ensemble
import sklearnex.linear_model
from daal4py.sklearn.linear_model.logistic_path import logistic_regression_path_d4p


class IntelLogistic(sklearnex.linear_model.LogisticRegression):
    def fit(self, inputs: np.ndarray, labels: np.ndarray) -> None:
        daal4py.daalinit(1)
        options = {"max_iter": self.max_iter, "tol": self.tol, "solver": self.solver}
        path = logistic_regression_path_d4p(
            inputs, labels, Cs=[self.C], check_input=False, **options
        )
        weights = np.reshape(path[0], (-1, inputs.shape[1] + 1))
        self.coef_, self.intercept_ = weights[:, :-1], weights[:, -1]
        self.classes_, self.n_features_in_ = np.unique(labels), inputs.shape[1]

    def predict(self, inputs: np.ndarray) -> np.ndarray:
        scores = inputs @ self.coef_.T + self.intercept_
        return scores.argmax(axis=1) if scores.shape[1] > 1 else scores[:, 0] > 0


class IntelForest:
    def __init__(self, **options: int) -> None:
        self.options = options

    def fit(self, inputs: np.ndarray, labels: np.ndarray) -> None:
        daal4py.daalinit(1)
        tried = int(np.sqrt(inputs.shape[1]))
        self.forest = onedal.ensemble.RandomForestClassifier(max_features=tried, **self.options)
        self.forest.fit(inputs, labels.astype(inputs.dtype), class_count=len(np.unique(labels)))

    def predict_proba(self, inputs: np.ndarray) -> np.ndarray:
        return self.forest.predict_proba(inputs)

    def predict(self, inputs: np.ndarray) -> np.ndarray:
        return self.predict_proba(inputs).argmax(axis=1)
