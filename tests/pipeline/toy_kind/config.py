from typing import ClassVar

from agsa.study.kind import Axis, Shard, Study

WORK = "agsa.study.toy.work"


class Toy(Study):
    """Each rule, a file with a function `cost`, meets the numbers of each data file."""

    subject: ClassVar[str] = "rule"

    rules: Axis[str]
    data: Axis[str]

    def shards(self):
        draws = {"seed": self.seed, "replications": self.replications}
        workloads = [
            Shard(name, WORK, draws | {"data": name}, self.folder, inputs=(self.folder / name,))
            for name in self.data
        ]
        return [
            Shard(
                f"{rule} on {workload.label}",
                WORK,
                {"rule": rule},
                self.folder,
                sources=(self.folder / rule,),
                needs=(workload,),
                runs=self.replications,
            )
            for rule in self.rules
            for workload in workloads
        ]
