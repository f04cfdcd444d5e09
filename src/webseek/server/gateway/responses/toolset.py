"""A request's tools as the upstream gets them: plain functions, with ours in place of the hosted one."""

import hashlib
import re

from webseek.core.data import dig
from webseek.server.gateway.responses.wire import CLIENT_CALLS, Json, Request, is_hosted, objects
from webseek.tools.schemas import WEB_READ, WEB_SEARCH, over_http

_OURS = {tool["name"]: over_http(tool) for tool in (WEB_SEARCH, WEB_READ)}
_OUR_NAMESPACE = "mcp__webseek"
_CITE = " In your answer, link the pages that you use."
_VALID_NAME = re.compile(r"[\w-]{1,64}", re.ASCII)


class Toolset:
    """Translates tools, tool choices and calls between the client's names and the upstream's."""

    def __init__(self, request: Request) -> None:
        tools = request.tools or []
        self.offers_search = any(map(is_hosted, tools))
        tools = [tool for tool in tools if not is_hosted(tool)]
        self._taken = {str(tool.get("name")) for tool in tools if not self._is_copy(tool)}
        self.names = {name: self._free_name(name, "webseek") for name in _OURS}  # of our tools, at the upstream
        self._flat_names: dict[tuple[str, str], str] = {}
        self._namespaced: dict[str, Json] = {}  # the reverse, for the calls that go to the client
        self._theirs = self._flattened(tools)
        self._choice = request.tool_choice

    def ours(self, item: Json) -> str | None:
        """Which of our tools an output item calls, if any."""
        is_call = self.offers_search and item.get("type") == "function_call"
        return next((tool for tool, name in self.names.items() if is_call and name == item.get("name")), None)

    def fields(self, *, is_first: bool, may_search: bool) -> Json:
        """`tools` and `tool_choice` for one round. A forced choice holds for the first only, or none would answer."""
        ours = [self._function(tool) for tool in _OURS] if self.offers_search and may_search else []
        tools, choice = [*self._theirs, *ours], self._choice
        if is_hosted(choice):  # llama.cpp ignores a choice that names a function
            tools, choice = (ours[:1], "required") if is_first and ours else (tools, "auto")
        elif isinstance(choice, dict) and choice.get("type") == "allowed_tools":
            allowed = objects(choice.get("tools"))
            tools = [tool for tool in self._theirs if any(self._refers_to(each, tool) for each in allowed)]
            tools, choice = tools + (ours if any(map(is_hosted, allowed)) else []), choice.get("mode")
        elif isinstance(choice, dict):
            choice = self._with_flat_name(choice)
        if not is_first and choice is not None:
            choice = "auto"
        return {"tools": tools, **({"tool_choice": choice} if choice else {})} if tools else {}

    def for_upstream(self, item: Json) -> Json:
        """An input item without namespaces. Tools can arrive inside the conversation too."""
        if isinstance(item.get("tools"), list):
            return item | {"tools": self._flattened(objects(item["tools"]))}
        return self._with_flat_name(item)

    def for_client(self, item: Json) -> Json:
        """An output item with its namespace restored."""
        return item | self._namespaced.get(str(item.get("name")), {}) if item.get("type") in CLIENT_CALLS else item

    def _function(self, name: str) -> Json:
        tool = _OURS[name]
        return {
            "type": "function",
            "name": self.names[name],
            "description": tool["description"] + (_CITE if name == "web_search" else ""),
            "parameters": tool["inputSchema"],
            "strict": False,  # the default would make every argument required
        }

    def _flattened(self, tools: list[Json]) -> list[Json]:
        flat = []
        for tool in tools:
            if tool.get("type") == "namespace":
                flat += self._members(tool)
            elif not self._is_copy(tool):
                flat.append(tool)
        return flat

    def _members(self, namespace: Json) -> list[Json]:
        members, prefix = [], str(namespace.get("name"))
        for tool in objects(namespace.get("tools")):
            name = str(tool.get("name"))
            if self._is_copy(tool, prefix):
                self._flat_names[prefix, name] = self.names.get(name, name)
            else:
                members.append(tool | {"name": self._flat_name(prefix, name)})
        if members and (about := namespace.get("description")):  # once, since it may be a server's whole manual
            members[0]["description"] = f"{about}\n\n{members[0].get('description') or ''}".strip()
        return members

    def _is_copy(self, tool: Json, namespace: str = "") -> bool:
        """Whether the client has this tool from webseek's MCP server, so that the model would see it twice."""
        name = f"{namespace.rstrip('_')}__{tool.get('name')}"
        ours = next((each for each in _OURS.values() if name.endswith(each["name"])), None)
        if not (ours and self.offers_search):
            return False
        return f"{_OUR_NAMESPACE}__" in name or bool(tool.get("description") == ours["description"])

    def _refers_to(self, reference: Json, tool: Json) -> bool:
        if reference.get("type") == "namespace":
            return bool(dig(self._namespaced, str(tool.get("name")), "namespace") == reference.get("name"))
        reference = self._with_flat_name(reference)
        return all(reference.get(key) == tool.get(key) for key in ("type", "name", "server_label"))

    def _with_flat_name(self, value: Json) -> Json:
        rest = {key: each for key, each in value.items() if key != "namespace"}
        if (namespace := value.get("namespace")) and "name" in value:
            rest["name"] = self._flat_name(str(namespace), str(value["name"]))
        return rest

    def _flat_name(self, namespace: str, name: str) -> str:
        if (namespace, name) not in self._flat_names:
            flat = self._free_name(f"{namespace.rstrip('_')}__{name}", namespace)
            self._flat_names[namespace, name] = flat
            self._namespaced[flat] = {"namespace": namespace, "name": name}
        return self._flat_names[namespace, name]

    def _free_name(self, name: str, owner: str) -> str:
        """Take `name`. If it is in use or not valid, take a variant that is the same on every turn."""
        if name in self._taken or not _VALID_NAME.fullmatch(name):
            digest = hashlib.sha256(f"{owner} {name}".encode()).hexdigest()[:8]
            name = f"{re.sub(r'[^A-Za-z0-9_-]', '_', name)[-55:]}_{digest}"
        self._taken.add(name)
        return name
