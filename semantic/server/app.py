"""The routes. Every address in a page is relative, so that a proxy may serve them under any path."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field, replace
from threading import Lock
from typing import Annotated, Any, Literal
from urllib.parse import quote

from fastapi import APIRouter, Depends, FastAPI, Form, HTTPException, Query, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import HTMLResponse, JSONResponse, RedirectResponse
from fastapi.security import HTTPAuthorizationCredentials, HTTPBearer
from starlette.exceptions import HTTPException as Refusal

from semantic.api import Project
from semantic.commands import review
from semantic.commands.report.dashboard import Dashboard, read_dashboard
from semantic.commands.subscribe import set_subscription
from semantic.engine.owner_view import OwnerView
from semantic.project.loader import load_manifest
from semantic.project.manifest import Manifest
from semantic.render.html.page import POLICY, Live, is_page, notice_page, one_page
from semantic.server.access import SESSION_LASTS, Access, Viewer
from semantic.state.store import open_store
from semantic_contracts.findings import Finding
from semantic_lineage.core.errors import InvalidError, SemanticError
from semantic_lineage.core.logs import passed_over

_RUNS = 100
_HEADERS = {
    "Content-Security-Policy": f"{POLICY}; frame-ancestors 'none'",
    "Cache-Control": "no-store",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
}
_SIGN_IN = (
    "Open the link in one of your alerts to sign in. A link lasts a week; for a new one, "
    "ask whoever runs this server."
)


@dataclass
class Site:
    project: Project
    access: Access
    turn: Lock = field(default_factory=Lock)
    """A manifest fills its caches as it is used, so requests take turns."""
    _run: str | None = None

    @property
    def manifest(self) -> Manifest:
        return self.project._manifest

    def refresh(self) -> None:
        """The files are read again after each run. While they are broken, the last good ones serve."""
        with open_store(self.manifest) as store:
            run = store.last_run_id()
        if run != self._run:
            self._run = run
            with passed_over(InvalidError):
                self.project = Project(load_manifest(self.manifest.root, self.manifest.options))

    def dashboard(self, viewer: Viewer, metric: str = "") -> Dashboard:
        return read_dashboard(self.manifest, viewer.owners, _RUNS, [metric])


def _site(request: Request) -> Site:
    site: Site = request.app.state.site
    return site


TheSite = Annotated[Site, Depends(_site)]


def _viewer(request: Request, site: TheSite) -> Viewer:
    if viewer := site.access.viewer(request.cookies, request.headers, site.manifest):
        return viewer
    if person := site.access.person(request.headers):
        raise HTTPException(403, f"{person} is not among the `members` of any owner.")
    raise HTTPException(401, _SIGN_IN)


SignedIn = Annotated[Viewer, Depends(_viewer)]


def _actor(
    request: Request, site: TheSite, viewer: SignedIn, form_token: Annotated[str, Form()] = ""
) -> Viewer:
    if not site.access.is_own_form(viewer, form_token, request.headers):
        raise HTTPException(403, "This form did not come from your own session. Open the page again.")
    return viewer


def _reader(
    request: Request,
    site: TheSite,
    bearer: Annotated[HTTPAuthorizationCredentials | None, Depends(HTTPBearer(auto_error=False))],
) -> Viewer:
    if bearer and (claims := site.access.signer.claims("api", bearer.credentials)) is not None:
        return Viewer(claims["name"], ())
    if viewer := site.access.viewer(request.cookies, request.headers, site.manifest):
        return viewer
    reason = "This needs a token from `semantic serve --token NAME`, as a bearer token."
    raise HTTPException(401, reason, {"WWW-Authenticate": "Bearer"})


Actor = Annotated[Viewer, Depends(_actor)]
Reader = Annotated[Viewer, Depends(_reader)]
Text = Annotated[str, Form(max_length=2000)]
Texts = Annotated[list[str], Form()]
router = APIRouter()


@router.get("/api/metrics/{name}", tags=["api"], responses={401: {}, 403: {}, 404: {}})
def metric_status(
    name: str,
    site: TheSite,
    viewer: Reader,
    max_age: Annotated[str | None, Query(description="Such as `26h`. An older check is an `error`.")] = None,
) -> dict[str, Any]:
    """May this number be trusted? It is the document of `semantic status METRIC --format json`."""
    with site.turn:
        site.refresh()
        if name not in site.manifest.contracts and name not in site.manifest.broken:
            raise HTTPException(404, "There is no such metric.")
        if name not in OwnerView(site.manifest, viewer.owners).own_metrics:
            raise HTTPException(403, "This metric is another owner's.")
        if report := site.project.status(name, max_age=max_age):
            return report.to_json()
    raise HTTPException(503, "Nothing has been checked yet.")


@router.get("/api/openapi.json", include_in_schema=False)
def description(request: Request, _: Reader) -> dict[str, Any]:
    return dict(request.app.openapi())


@router.post("/approve", tags=["forms"])
def approve(site: TheSite, viewer: Actor, metric: Texts, seen: Text, page: Text = "") -> Response:
    """Approve the changes that a page showed."""
    with site.turn:
        board = site.dashboard(viewer)
        removed = {name for name, each in board.state.checked.items() if board.view.is_among(each.owners)}
        if not set(metric) <= board.view.own_metrics | (removed - site.manifest.contracts.keys()):
            raise HTTPException(403, "Only a metric's owner can approve a change to it.")
        site.project.approve(metric, by=viewer.name, _seen=seen)
    return _back_to(page, "approved")


@router.post("/accept", tags=["forms"])
def accept(
    site: TheSite, viewer: Actor, finding: Texts, reason: Text, seen: Texts, page: Text = ""
) -> Response:
    """Take what these findings report as real."""
    with site.turn:
        board = site.dashboard(viewer)
        if not all(board.view.may_decide(_finding(board, id)) for id in finding):
            raise HTTPException(403, "This concerns another owner's metric, so it is not yours to accept.")
        review.accept(site.manifest, finding, viewer.name, reason, seen)
    return _back_to(page, "accepted")


@router.post("/mute", tags=["forms"])
def mute(
    site: TheSite,
    viewer: Actor,
    finding: Texts,
    days: Annotated[int, Form(ge=1, le=90)],
    reason: Text = "",
    page: Text = "",
) -> Response:
    """Send nothing about these findings for a while. An owner mutes only their own alerts."""
    with site.turn:
        board = site.dashboard(viewer)
        if not all(board.view.finding(_finding(board, id)) for id in finding):
            raise HTTPException(403, "This is another owner's finding.")
        for id, owner in ((id, owner) for id in finding for owner in viewer.owners or [""]):
            site.project.mute(id, until=f"{days} days", reason=reason, by=viewer.name, owner=owner)
    return _back_to(page, "muted")


@router.post("/subscribe", tags=["forms"])
def subscribe(
    site: TheSite,
    viewer: Actor,
    owner: Text,
    selector: Text,
    action: Annotated[Literal["subscribed", "unsubscribed"], Form()] = "subscribed",
    page: Text = "",
) -> Response:
    """Start or stop an owner's impact reports for `metric:NAME` or a table."""
    if owner not in (viewer.owners or site.manifest.owner_names):
        raise HTTPException(403, "You can change only your own subscriptions.")
    with site.turn:
        set_subscription(site.manifest, owner, selector, viewer.name, is_wanted=action == "subscribed")
    return _back_to(page, action)


@router.post("/why", tags=["forms"], response_class=HTMLResponse)
def why(site: TheSite, viewer: Actor, metric: Text, period: Text) -> str:
    """Explain a day or a month. It is the one route that queries the warehouse."""
    with site.turn:
        board = site.dashboard(viewer, metric)
        if metric not in board.metrics:
            raise HTTPException(403, "This metric is another owner's.")
        found = site.project.why(metric, period=period)
        return one_page(board, f"metrics/{metric}", _live(site, viewer, "", explanation=found))


@router.get("/{path:path}", tags=["pages"], response_class=HTMLResponse)
def show(
    request: Request, site: TheSite, path: str, page: str = "", token: str = "", done: str = ""
) -> Response:
    """The report's pages. With an alert's `token` it starts a session, and leads on to `page`."""
    root = _root(request)
    if token or page:
        return _sign_in(request, site, token, root + _address(page))
    viewer = _viewer(request, site)
    kind, _, name = path.partition("/")
    if not is_page(path):
        raise HTTPException(404, "There is no such page.")
    with site.turn:
        site.refresh()
        board = site.dashboard(viewer, name if kind == "metrics" else "")
        if kind == "metrics" and name not in board.metrics:
            is_known = name in site.manifest.contracts
            raise HTTPException(
                *((403, "This metric is another owner's.") if is_known else (404, "There is no such metric."))
            )
        return HTMLResponse(one_page(board, path, _live(site, viewer, root, done=done)))


def _sign_in(request: Request, site: Site, token: str, address: str) -> Response:
    """The session is a signed cookie, so a scanner that opens the link uses nothing up."""
    response = RedirectResponse(address, 303)
    with site.turn:
        site.refresh()
    if session := site.access.session_for(token, site.manifest):
        is_https = "https" in (request.url.scheme, request.headers.get("x-forwarded-proto"))
        seconds = int(SESSION_LASTS.total_seconds())
        response.set_cookie(
            site.access.cookie, session, seconds, secure=is_https, httponly=True, samesite="lax"
        )
    elif token and not site.access.person(request.headers):
        raise HTTPException(403, f"This link has expired, or is not whole. {_SIGN_IN}")
    else:
        _viewer(request, site)
    return response


def _live(site: Site, viewer: Viewer, root: str, **more: Any) -> Live:
    return Live(viewer.name, site.access.form_token(viewer), root or "./", **more)


def _finding(board: Dashboard, id: str) -> Finding:
    if (known := board.state.open_findings.get(id)) is None:
        raise HTTPException(409, "This has ended since you opened the page, so nothing was done.")
    return replace(known.finding, metrics=known.metrics or known.finding.metrics)


def _root(request: Request) -> str:
    """From the path as it was sent, where a slash in a name is still escaped."""
    return "../" * (request.scope["raw_path"].count(b"/") - 1) or "./"


def _address(page: str) -> str:
    kind, slash, name = page.partition("/")
    return kind + slash + quote(name, safe="") if is_page(page) else ""


def _back_to(page: str, done: str) -> Response:
    return RedirectResponse(f"./{_address(page)}?done={done}", 303)


def _refusal(request: Request, error: Exception) -> Response:
    headers = None
    match error:
        case Refusal():
            status, text, headers = error.status_code, error.detail, error.headers
        case RequestValidationError():
            names = ", ".join(str(each["loc"][-1]) for each in error.errors())
            status, text = 400, f"This is missing or not valid: {names}."
        case _:
            status = (
                409
                if isinstance(error, review.OutdatedError)
                else 400
                if isinstance(error, InvalidError)
                else 503
            )
            text = f"{str(error)[:1].upper()}{str(error)[1:]}."
    if request.url.path.startswith("/api/"):
        return JSONResponse({"detail": text}, status, headers)
    return HTMLResponse(notice_page(status, text, _root(request)), status, headers)


def create_app(project: Project, access: Access) -> FastAPI:
    # FastAPI's own pages of documentation would load scripts from the internet.
    app = FastAPI(title="metric-contracts", version="1", openapi_url=None)
    app.state.site = Site(project, access)
    app.include_router(router)
    for kind in (Refusal, RequestValidationError, SemanticError):
        app.add_exception_handler(kind, _refusal)

    @app.middleware("http")
    async def add_headers(request: Request, call_next: Callable[[Request], Awaitable[Response]]) -> Response:
        response = await call_next(request)
        response.headers.update(_HEADERS)
        return response

    return app
