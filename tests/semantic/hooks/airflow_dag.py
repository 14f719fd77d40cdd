"""A check and a task below it for each situation. Run as a script, it writes how each task ended."""

import json
import os
from pathlib import Path

from airflow.providers.standard.operators.empty import EmptyOperator
from airflow.sdk import DAG

from semantic.hooks.airflow import SemanticCheckOperator

HOME = Path(os.environ["AIRFLOW_HOME"])

with DAG("contracts") as dag:
    for name, arguments in json.loads((HOME / "situations.json").read_text()).items():
        check = SemanticCheckOperator(task_id=name, retries=1, retry_delay=0, **arguments)
        check >> EmptyOperator(task_id=f"below_{name}")

if __name__ == "__main__":
    tasks = {task.task_id: task for task in dag.test().get_task_instances()}
    ended = {
        "states": {name: task.state for name, task in tasks.items()},
        "retried": sorted(name for name, task in tasks.items() if task.try_number > 1),
        "returned": tasks["warning"].xcom_pull(task_ids="warning"),
    }
    (HOME / "ended.json").write_text(json.dumps(ended))
