"""Each vendor's reply to a search, in its own structure, with content of our own."""

import json
import time

from support.fakes import Reply

TITLE, TEXT = "Widget guide", "Widgets are frobnicated on port 7311."
DAY = time.strftime("%Y-%m-%d", time.gmtime())  # or a search with `since` would drop the results
ANSWER = "Frobnicate them twice."


def _pages(urls, url="url", title="title", **fields):
    return [{url: each, title: TITLE, **fields} for each in urls]


def brave(urls):
    return {"type": "search", **({"web": {"results": _pages(urls, description=TEXT, page_age=DAY)}} if urls else {})}


def tavily(urls):
    return {"answer": None, "results": _pages(urls, content=TEXT, score=0.5, raw_content=None)}


def exa(urls):
    return {"results": _pages(urls, publishedDate=DAY, highlights=[TEXT]), "costDollars": {"total": 0.007}}


def parallel(urls):
    return {"results": _pages(urls, publish_date=None, excerpts=[TEXT]), "warnings": None}


def firecrawl(urls):
    return {"success": True, "data": {"web": _pages(urls, description=TEXT)} if urls else {}}


def serpapi(urls):
    found = {"organic_results": _pages(urls, "link", snippet=TEXT)} if urls else {"error": "Google found no results."}
    return {"search_metadata": {"status": "Success"}, **found}


def searxng(urls):
    return {"results": _pages(urls, content=TEXT, publishedDate=None), "unresponsive_engines": []}


def serper(urls):
    return {"searchParameters": {"type": "search"}, "organic": _pages(urls, "link", snippet=TEXT, date="2 hours ago")}


def perplexity(urls):
    return {"id": "1", "results": _pages(urls, snippet=TEXT, date=DAY, last_updated=None)}


def linkup(urls):
    if not urls:
        return Reply({"error": {"code": "SEARCH_QUERY_NO_RESULT", "message": "None.", "details": []}}, 400)
    return {"results": _pages(urls, title="name", type="text", content=TEXT)}


def you(urls):
    return {"results": {"web": _pages(urls, description=TEXT, snippets=[TEXT], page_age=DAY)}, "metadata": {}}


def kagi(urls):
    return {"meta": {}, "data": {"search": _pages(urls, snippet=TEXT, time=DAY)} if urls else {}}


def jina(urls):
    if not urls:
        return Reply({"data": None, "code": 422, "message": "No search results available for query rate limit"}, 422)
    return {"code": 200, "status": 20000, "data": _pages(urls, description=TEXT, content="")}


def ollama(urls):
    return {"results": _pages(urls, content=TEXT)}


def zai(urls):
    return {"created": 1, "search_result": _pages(urls, "link", content=TEXT, publish_date="", refer="ref_1")}


def github(urls):
    return {"incomplete_results": False, "items": _pages(urls, "html_url", body=TEXT, state="open", created_at=DAY)}


def stackexchange(urls):
    return {"items": _pages(urls, "link", question_id=1, body=f"<p>{TEXT}</p>", creation_date=1_772_600_000)}


def wikipedia(urls):
    articles = [{"title": url.rpartition("/")[2], "snippet": f"<span>{TEXT}</span>", "timestamp": DAY} for url in urls]
    return {"batchcomplete": "", "query": {"search": articles}}


def tool_result(text, **members):
    message = {"jsonrpc": "2.0", "id": 1, "result": {"content": [{"type": "text", "text": text}], **members}}
    stream = f"event: message\ndata: {json.dumps(message, ensure_ascii=False)}\n\n"
    return Reply(stream.encode(errors="backslashreplace"), headers={"content-type": "text/event-stream"})


def exa_keyless(urls, text=TEXT):
    records = [f"Title: {TITLE}\nURL: {url}\nPublished: N/A\nAuthor: N/A\nHighlights:\n{text}" for url in urls]
    return tool_result("\n\n---\n\n".join(records) or "No search results found. Try another query.")


def parallel_keyless(urls):
    return tool_result(json.dumps(parallel(urls)), structuredContent=parallel(urls))


def grounding(urls, supports=(), title=TITLE):
    chunks = [{"web": {"uri": url, "title": title}} for url in urls]
    return {"webSearchQueries": ["widgets"], "groundingChunks": chunks, "groundingSupports": list(supports)}


def gemini(urls, text=ANSWER, **options):
    """For each model, `urls=None` is an answer from memory."""
    searched = {} if urls is None else {"groundingMetadata": grounding(urls, **options)}
    return {"candidates": [{"content": {"role": "model", "parts": [{"text": text}]}, **searched}]}


def completion(text=ANSWER, message=None, **members):
    return {"choices": [{"index": 0, "message": {"role": "assistant", "content": text, **(message or {})}}], **members}


def annotations(urls, **fields):
    return {"annotations": [{"type": "url_citation", "url_citation": page} for page in _pages(urls, **fields)]}


def litellm(urls, text=ANSWER, **options):
    metadata = [] if urls is None else [grounding(urls, **options)]
    return completion(text, annotations(urls[1:2]) if urls else None, vertex_ai_grounding_metadata=metadata)


def openrouter(urls):
    usage = {} if urls is None else {"server_tool_use_details": {"web_search_requests": 1}}
    return completion(message=annotations(urls or (), content=TEXT), usage=usage)


def openai(urls):
    action = {"type": "search", "sources": [{"type": "url", "url": url} for url in reversed(urls or ())]}
    calls = [] if urls is None else [{"type": "web_search_call", "status": "completed", "action": action}]
    text = {"type": "output_text", "text": ANSWER, "annotations": _pages(urls or (), type="url_citation")}
    output = [{"type": "reasoning", "summary": []}, *calls, {"type": "message", "content": [text]}]
    return {"status": "completed", "error": None, "output": output}


def anthropic(urls):
    searched = [
        {"type": "text", "text": "Let me search."},
        {"type": "server_tool_use", "id": "s1", "name": "web_search", "input": {"query": "widgets"}},
        {"type": "web_search_tool_result", "tool_use_id": "s1", "content": _pages(urls or (), page_age=None)},
    ]
    text = {"type": "text", "text": ANSWER, "citations": _pages((urls or ())[:1], cited_text=TEXT)}
    return {"type": "message", "content": [text] if urls is None else [*searched, text]}


def as_reply(body):
    return body if isinstance(body, Reply) else Reply(body)
