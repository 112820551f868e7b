"""A real etcd, API server, controller manager and scheduler, for `run.sh --cluster`.

There is no kubelet. Nodes are only objects, and pod.py runs a pod's command.
"""

import fcntl
import http.client
import json
import os
import socket
import ssl
import struct
import subprocess
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

from common import CHART

FILES = Path("/run/hotsoak-test")
CERTIFICATE = FILES / "certificates/apiserver.crt"
HOST, PORT = "127.0.0.1", 16443
# Only a test that has failed waits this long.
PATIENCE_SECONDS = 180

T = TypeVar("T")


def wait_for(what: str, found: Callable[[], T]) -> T:
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not (result := found()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"gave up waiting for {what}")
        time.sleep(0.1)
    return result


def run(*words: object, stdin: str = "") -> str:
    command = [str(word) for word in words]
    return subprocess.run(
        command, input=stdin, stdout=subprocess.PIPE, text=True, check=True
    ).stdout


def request(method: str, path: str, body: object = None, token: str = "admin") -> tuple[int, Any]:
    kind = "strategic-merge-patch+json" if method == "PATCH" else "json"
    context = ssl.create_default_context(cafile=CERTIFICATE)
    context.verify_flags &= ~ssl.VERIFY_X509_STRICT
    connection = http.client.HTTPSConnection(HOST, PORT, context=context, timeout=PATIENCE_SECONDS)
    try:
        headers = {"Authorization": f"Bearer {token}", "Content-Type": f"application/{kind}"}
        connection.request(method, path, None if body is None else json.dumps(body), headers)
        reply = connection.getresponse()
        text = reply.read()
        return reply.status, json.loads(text) if text.startswith(b"{") else text
    finally:
        connection.close()


def admin(method: str, path: str, body: object = None) -> dict[str, Any]:
    status, reply = request(method, path, body)
    if status >= 300:
        raise RuntimeError(f"{method} {path}: {reply}")
    return dict(reply)


def requests_of(pod: str) -> list[str]:
    """What a pod has asked the API server so far, such as 'patch nodes/status'."""
    lines = (FILES / "audit.log").read_text().split("\n")[:-1]
    return [
        f"{event['verb']} {on['resource']}/{on.get('subresource', '')}".rstrip("/")
        for event in map(json.loads, lines)
        if event["user"].get("extra", {}).get("authentication.kubernetes.io/pod-name") == [pod]
        for on in [event["objectRef"]]
    ]


def add_node(name: str, labels: dict[str, str]) -> None:
    room = {"cpu": "64", "memory": "512Gi", "pods": "110", "nvidia.com/gpu": "8"}
    ready = {"type": "Ready", "status": "True"}
    node = {
        "metadata": {"name": name, "labels": {"kubernetes.io/hostname": name, **labels}},
        "spec": {"taints": [{"key": "nvidia.com/gpu", "effect": "NoSchedule"}]},
        "status": {"capacity": room, "allocatable": room, "conditions": [ready]},
    }
    admin("POST", "/api/v1/nodes", node)


def helm_install(release: str, values: dict[str, Any]) -> str:
    """Installs or upgrades the chart, in a namespace of the release's name."""
    words = ["--namespace", release, "--create-namespace", "--values", "-"]
    text = json.dumps({"image": "hotsoak:test", **values})
    return run("helm", "upgrade", "--install", release, CHART, *words, stdin=text)


def scheduled_pods(namespace: str, component: str, count: int) -> list[dict[str, Any]]:
    """Waits until the controllers have made that many, and the scheduler has placed them."""
    path = (
        f"/api/v1/namespaces/{namespace}/pods?labelSelector=app.kubernetes.io/component={component}"
    )

    def placed() -> list[dict[str, Any]]:
        pods = [pod for pod in admin("GET", path)["items"] if pod["spec"].get("nodeName")]
        return pods if len(pods) >= count else []

    return sorted(wait_for(f"{count} pods", placed), key=lambda pod: pod["spec"]["nodeName"])


class ControlPlane:
    def __init__(self) -> None:
        if not FILES.is_dir():
            raise RuntimeError("start this test with run.sh --cluster")
        self.servers: dict[str, subprocess.Popen[bytes]] = {}
        os.chdir(FILES)
        # Nothing of the user's own clusters or proxies may be used.
        for name in list(os.environ):
            if (
                name.upper().startswith(("KUBE", "HELM_", "XDG_", "ETCD_"))
                or "PROXY" in name.upper()
            ):
                del os.environ[name]
        os.environ.update(HOME=str(FILES), TMPDIR=str(FILES), KUBECONFIG=str(FILES / "kubeconfig"))
        self.bring_loopback_up()
        self.write_files()

        etcd = "http://127.0.0.1:23790"
        self.start(
            f"etcd --data-dir etcd --listen-client-urls {etcd} --advertise-client-urls {etcd}"
            " --listen-peer-urls http://127.0.0.1:23800"
        )
        self.start(
            f"kube-apiserver --etcd-servers {etcd} --bind-address {HOST} --secure-port {PORT}"
            f" --advertise-address {HOST} --endpoint-reconciler-type none --cert-dir certificates"
            " --token-auth-file tokens.csv --authorization-mode RBAC --allow-privileged"
            " --service-account-key-file key --service-account-signing-key-file key"
            " --service-account-issuer https://localhost --service-cluster-ip-range 10.0.0.0/24"
            " --audit-policy-file audit.json --audit-log-path audit.log"
            # No kubelet would remove the taint that this gives a new node.
            " --disable-admission-plugins TaintNodesByCondition"
        )
        wait_for("the API server", self.is_ready)
        client = "--kubeconfig kubeconfig --secure-port 0 --leader-elect=false"
        self.start(f"kube-scheduler {client}")
        self.start(
            f"kube-controller-manager {client} --controllers daemonset-controller,job-controller,"
            "serviceaccount-controller,persistentvolume-binder-controller"
        )
        # As the GPU Operator does.
        runtime = {"metadata": {"name": "nvidia"}, "handler": "nvidia"}
        admin("POST", "/apis/node.k8s.io/v1/runtimeclasses", runtime)

    @staticmethod
    def bring_loopback_up() -> None:
        set_interface_flags, up = 0x8914, 1
        with socket.socket() as any_socket:
            fcntl.ioctl(any_socket, set_interface_flags, struct.pack("16sH22x", b"lo", up))

    @staticmethod
    def write_files() -> None:
        run("openssl", "genrsa", "-out", "key", "2048")
        Path("tokens.csv").write_text('admin,admin,1,"system:masters"\n')
        server = {"server": f"https://{HOST}:{PORT}", "certificate-authority": str(CERTIFICATE)}
        kubeconfig = {
            "apiVersion": "v1",
            "kind": "Config",
            "clusters": [{"name": "test", "cluster": server}],
            "users": [{"name": "admin", "user": {"token": "admin"}}],
            "contexts": [{"name": "test", "context": {"cluster": "test", "user": "admin"}}],
            "current-context": "test",
        }
        Path("kubeconfig").touch(0o600)
        Path("kubeconfig").write_text(json.dumps(kubeconfig))
        # A request is logged as it arrives, so the log has it before its sender has the answer.
        audit = {
            "apiVersion": "audit.k8s.io/v1",
            "kind": "Policy",
            "omitStages": ["ResponseComplete"],
            "rules": [{"level": "Metadata", "userGroups": ["system:serviceaccounts"]}],
        }
        Path("audit.json").write_text(json.dumps(audit))

    def start(self, command: str) -> None:
        words = command.split()
        with Path(f"{words[0]}.log").open("w") as log:
            self.servers[words[0]] = subprocess.Popen(words, stdout=log, stderr=log)

    def is_ready(self) -> bool:
        for name, server in self.servers.items():
            if server.poll() is not None:
                raise RuntimeError(f"{name} ended:\n{Path(f'{name}.log').read_text()[-3000:]}")
        try:
            return request("GET", "/readyz")[0] == 200
        except OSError:
            return False

    def stop(self) -> None:
        for server in self.servers.values():
            server.kill()
            server.wait()
