"""A model for gridwalk's command study: forest.py TRAIN TEST PREDICTIONS LEAF_ROWS SEED"""

import sys

import pandas as pd
from sklearn.ensemble import ExtraTreesClassifier

train_path, test_path, predictions_path, leaf_rows, seed = sys.argv[1:]
train = pd.read_csv(train_path, dtype={"target": str})
inputs = pd.get_dummies(train.drop(columns="target"))
test = pd.get_dummies(pd.read_csv(test_path)).reindex(columns=inputs.columns, fill_value=0)
model = ExtraTreesClassifier(50, min_samples_leaf=int(leaf_rows), random_state=int(seed))
model.fit(inputs.fillna(inputs.mean()), train["target"])
chances = pd.DataFrame(model.predict_proba(test.fillna(inputs.mean())), columns=model.classes_)
chances.add_prefix("p_").to_csv(predictions_path, index=False)
