"""The events that the agents' commands print, in their real structure with content of our own."""

import json


def gemini_tool(content, error=None):
    response = {"llmContent": content, "returnDisplay": "Done.", **({"error": {"message": error}} if error else {})}
    stop = {"type": "stop_execution", "message": json.dumps(response)}
    return [{"type": "init"}, {"type": "tool_result", "status": "error", "error": stop}, *gemini_answer("")]


def gemini(urls, title="Widgets"):
    if not urls:
        return gemini_tool('No search results or information found for query: "q"')
    sources = "\n".join(f"[{n}] {title} ({url})" for n, url in enumerate(urls, 1))
    body = f"<untrusted_context>\nWidgets frobnicate.[1]\n\nSources:\n{sources}\n</untrusted_context>"
    return gemini_tool(f'Web search results for "q":\n\n{body}')


def gemini_answer(text):
    return [{"type": "message", "role": "assistant", "content": text}, {"type": "result", "status": "success"}]


def gemini_error(text):
    return [{"type": "result", "status": "error", "error": {"type": "Error", "message": f"[API Error: {text}]"}}]


def codex(urls):
    results = [{"type": "text_result", "url": url, "title": "Widgets", "snippet": "About widgets."} for url in urls]
    item = {"type": "web_search", "query": "q", "action": {"type": "search"}, "results": results}
    return [{"type": "turn.started"}, {"type": "item.completed", "item": item}, *codex_answer("")]


def codex_answer(text):
    return [{"type": "item.completed", "item": {"type": "agent_message", "text": text}}, {"type": "turn.completed"}]


def codex_error(text):
    return [{"type": "error", "message": text}, {"type": "turn.failed", "error": {"message": text}}]


def claude_tool(*results):
    message = {"role": "user", "content": [{"type": "tool_result", "content": "Web search results"}]}
    return [{"type": "user", "message": message, "tool_use_result": {"results": results}}, *claude_answer("")]


def claude(urls):
    return claude_tool({"content": [{"title": "Widgets", "url": url} for url in urls]}, "Widgets frobnicate.")


def claude_answer(text):
    return [{"type": "result", "is_error": False, "result": text}]


def claude_error(status, text):
    return [{"type": "result", "is_error": True, "api_error_status": status, "result": text}]
