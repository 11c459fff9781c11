"""Register three versions: the champion, a worse model and a better one."""

import mlflow
from rows import features, labels
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

for strength in (0.003, 0.001, 0.1):
    model = make_pipeline(StandardScaler(), LogisticRegression(C=strength)).fit(features, labels)
    mlflow.sklearn.log_model(
        model,
        name="model",
        registered_model_name="tumours",
        serialization_format="cloudpickle",
        pip_requirements=["scikit-learn"],
    )
mlflow.MlflowClient().set_registered_model_alias("tumours", "champion", "1")
