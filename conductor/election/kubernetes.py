"""Leases kept by the Kubernetes API server. Importing the client takes a second, so import this module lazily."""

import json
import os
from collections.abc import Callable
from datetime import UTC, datetime
from http import HTTPStatus
from pathlib import Path
from typing import Any

from kubernetes import client, config
from kubernetes.client.exceptions import ApiException
from urllib3.exceptions import HTTPError

from conductor.election.lease import Lease, LeaseError
from conductor.errors import UsageError

TIMEOUT_SECONDS = 1
_POD_NAMESPACE = Path("/var/run/secrets/kubernetes.io/serviceaccount/namespace")

# For each verb, the answers that are ordinary results: there is no Lease, or someone else was first.
_ORDINARY = {
    "get": {HTTPStatus.NOT_FOUND},
    "create": {HTTPStatus.CONFLICT},
    "update": {HTTPStatus.CONFLICT, HTTPStatus.NOT_FOUND},
}


class KubernetesLeases:
    """`Leases` on coordination.k8s.io/v1, with the pod's service account or else a kubeconfig."""

    def __init__(self, namespace: str | None = None) -> None:
        settings = client.Configuration()
        in_pod = "KUBERNETES_SERVICE_HOST" in os.environ and not os.environ.get("KUBECONFIG")
        own_namespace = _load_service_account(settings) if in_pod else _load_kubeconfig(settings)
        settings.retries = False  # the elector tries again; retries here would multiply the timeout
        self.namespace = namespace or own_namespace
        self._host = settings.host
        self._api = client.CoordinationV1Api(client.ApiClient(settings))
        self._last_seen: dict[str, Any] = {}

    def read(self, name: str) -> Lease | None:
        return self._call("get", name, self._api.read_namespaced_lease, name, self.namespace)

    def write(self, name: str, holder: str, seconds: int, previous: Lease | None) -> Lease | None:
        now = _with_fraction(datetime.now(UTC))
        spec = client.V1LeaseSpec(
            holder_identity=holder,
            lease_duration_seconds=seconds,
            acquire_time=now,
            renew_time=now,
            lease_transitions=0,
        )
        metadata = client.V1ObjectMeta(name=name)
        if previous is None:
            body = client.V1Lease(metadata=metadata, spec=spec)
            return self._call("create", name, self._api.create_namespaced_lease, self.namespace, body)

        # Without the uid, the API would turn an update of a deleted Lease into a creation.
        metadata.uid, metadata.resource_version = previous.version.split("/")
        if seen := self._last_seen.get(name):
            # These are for people with kubectl. The election never reads them.
            metadata.labels, metadata.annotations = seen.metadata.labels, seen.metadata.annotations
            changes_hands = holder not in ("", previous.holder)
            spec.lease_transitions = (seen.spec.lease_transitions or 0) + changes_hands
            spec.acquire_time = now if changes_hands else _with_fraction(seen.spec.acquire_time or now)
        body = client.V1Lease(metadata=metadata, spec=spec)
        return self._call("update", name, self._api.replace_namespaced_lease, name, self.namespace, body)

    def _call(self, verb: str, name: str, request: Callable[..., Any], *arguments: Any) -> Lease | None:
        failed = f"cannot {verb} Lease {self.namespace}/{name}"
        try:
            found = request(*arguments, _request_timeout=TIMEOUT_SECONDS)
        except ApiException as error:
            if error.status in _ORDINARY[verb]:
                return None
            raise LeaseError(f"{failed}: {_explain(verb, error)}") from None
        except (HTTPError, OSError) as error:
            raise LeaseError(f"{failed}: no answer from the API server at {self._host}: {error}") from None
        except config.ConfigException as error:
            raise LeaseError(f"{failed}: the credentials could not be read again: {error}") from None
        self._last_seen[name] = found
        return Lease(
            holder=found.spec.holder_identity or "",
            seconds=found.spec.lease_duration_seconds or 0,
            version=f"{found.metadata.uid}/{found.metadata.resource_version}",
        )


def _with_fraction(instant: datetime) -> datetime:
    """The API refuses a time without a fraction, and the client prints none for zero microseconds."""
    return instant.replace(microsecond=instant.microsecond or 1)


def _load_service_account(settings: Any) -> str:
    """Fills in `settings`, and returns the pod's namespace."""

    def load(target: Any) -> None:
        config.load_incluster_config(target, try_refresh_token=False)

    try:
        load(settings)
        namespace = _POD_NAMESPACE.read_text().strip()
    except (config.ConfigException, OSError) as error:
        raise UsageError(
            f"this pod has no service account token to hold a Lease with ({error}): "
            "set automountServiceAccountToken: true, or use --election database"
        ) from None
    settings.refresh_api_key_hook = load  # runs before each request, since the kubelet rotates the token
    return namespace


def _load_kubeconfig(settings: Any) -> str:
    """Fills in `settings`, and returns the namespace of the current context."""
    path = os.environ.get("KUBECONFIG") or "~/.kube/config"
    try:
        config.load_kube_config(path, client_configuration=settings)
        _, current = config.list_kube_config_contexts(path)
    except Exception as error:
        # The loader raises anything on a malformed file, and a YAML error would quote lines that may hold a token.
        cause = str(error) if isinstance(error, config.ConfigException | OSError) else "It is not a valid kubeconfig."
        raise UsageError(
            f"no Kubernetes configuration in {path}: {cause} Set KUBECONFIG, or use --election database"
        ) from None
    return str(current["context"].get("namespace") or "default")


def _explain(verb: str, error: Any) -> str:
    try:
        message = str(json.loads(error.body)["message"])
    except (TypeError, ValueError, KeyError):
        message = str(error.reason)
    if error.status == HTTPStatus.FORBIDDEN and f"cannot {verb} resource" in message:
        return f'RBAC must allow the verb "{verb}" on leases.coordination.k8s.io ({message})'
    if error.status == HTTPStatus.UNAUTHORIZED:
        return "the API server did not accept our credentials"
    return message
