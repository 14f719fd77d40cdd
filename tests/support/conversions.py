"""A folder in which to import and export contracts."""

from semantic.io.yaml_reader import parse_yaml
from tests.support.workspace import Workspace


class Converter(Workspace):
    def imported(self, file, text, options=""):
        """The contract as its YAML is read, its fields by name, and the losses. It must load in a project."""
        self.write(file, text)
        result = self.run(f"contract import {file} {options}")
        assert result.exit_code == 0, result.stderr
        self.adopt(result.stdout)
        assert self.problems() == []
        [contract] = parse_yaml(result.stdout, "imported", [])
        return contract, {field["name"]: field for field in contract["schema"]}, result.stderr

    def refusal(self, file, text, options=""):
        self.write(file, text)
        result = self.run(f"contract import {file} {options}")
        assert (result.exit_code, result.stdout) == (2, "")
        return result.stderr

    def adopt(self, contract):
        self.write("semantic.yml", "warehouse: duckdb:///warehouse.duckdb\n")
        self.write("contracts/contract.yml", contract)
