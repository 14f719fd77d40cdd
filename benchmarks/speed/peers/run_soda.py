"""Verifies all three contracts in one process, which Soda's command cannot, and prints what failed."""

import json

from soda_core.common.yaml import ContractYamlSource, DataSourceYamlSource
from soda_core.contracts.contract_verification import ContractVerificationSession

session = ContractVerificationSession.execute(
    contract_yaml_sources=[
        ContractYamlSource.from_file_path(f"soda/{t}.yml") for t in ("orders", "users", "inventory")
    ],
    data_source_yaml_sources=[DataSourceYamlSource.from_file_path("soda/source.yml")],
)
results = [check for contract in session.contract_verification_results for check in contract.check_results]
failed = {
    result.check.name: None if "freshness" in result.check.name else result.threshold_value
    for result in results
    if result.outcome.name != "PASSED"
}
print(json.dumps({"checks": len(results), "failed": failed}))
