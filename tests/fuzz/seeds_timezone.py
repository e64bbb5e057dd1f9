"""Some of the system's zone files, and rules in each form."""

from pathlib import Path

ZONES = ["Asia/Tokyo", "Europe/Berlin", "Etc/GMT+3"]
RULES = ["CET-1CEST,M3.5.0,M10.5.0/3", "<-03>3<-02>,J60/-2,300/167:30:15"]


def write(folder):
    for number, zone in enumerate(ZONES):
        (folder / f"zone-{number}").write_bytes(Path("/usr/share/zoneinfo", zone).read_bytes())
    for number, rule in enumerate(RULES):
        (folder / f"rule-{number}").write_text(rule)
