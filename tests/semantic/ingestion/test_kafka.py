"""The guide's consumer, with the real client, on librdkafka's mock cluster, which listens on loopback."""

import json
import os
import re
import subprocess
import sys
import time
from pathlib import Path

from confluent_kafka import Consumer, Producer, TopicPartition

GUIDE = Path(__file__).parents[3] / "docs/guides/ingestion.md"
# It dies in its second batch, with the first half of it written and nothing of it committed.
DIES = """
import os, confluent_kafka
class Dying(confluent_kafka.Producer):
    written = 0
    def produce(self, *arguments, **options):
        super().produce(*arguments, **options)
        self.written += 1
        if self.written == 750:
            self.flush()
            os.kill(os.getpid(), 9)
confluent_kafka.Producer = Dying
"""


def test_a_killed_consumer_loses_no_record(orders):
    orders.check()
    cluster = Producer({"test.mock.num.brokers": 1})
    [broker] = cluster.list_topics(timeout=30).brokers.values()
    servers = f"{broker.host}:{broker.port}"
    sent = {json.dumps({"order_id": n if n % 7 else f"no {n}"}).encode() for n in range(1500)} | {b"{cut"}
    for value in sent:
        cluster.produce("orders", value, value)
    cluster.flush()

    reader = Consumer({"bootstrap.servers": servers, "group.id": "reader"})
    topics = {
        name: cluster.list_topics(name, timeout=30).topics[name] for name in ("orders.clean", "orders.dead")
    }
    reader.assign([TopicPartition(name, n, 0) for name, topic in topics.items() for n in topic.partitions])
    [code] = re.findall(r"```python\n(.*?)```", GUIDE.read_text(), re.S)
    environment = os.environ | {"KAFKA_SERVERS": servers}
    assert subprocess.run([sys.executable, "-c", DIES + code], env=environment, timeout=120).returncode == -9

    seen, deadline = {name: [] for name in topics}, time.monotonic() + 120
    with subprocess.Popen([sys.executable, "-c", code], env=environment) as restarted:
        try:
            while sent - {*seen["orders.clean"], *seen["orders.dead"]} and time.monotonic() < deadline:
                for message in reader.consume(500, timeout=0.2):
                    assert bool(message.headers()) == (message.topic() == "orders.dead")
                    seen[message.topic()].append(message.value())
        finally:
            restarted.kill()
            reader.close()
    bad = {value for value in sent if b"no" in value or b"cut" in value}
    assert (set(seen["orders.clean"]), set(seen["orders.dead"])) == (sent - bad, bad)
    assert "rejection" in [each.kind for each in orders.project().status("revenue").findings]
