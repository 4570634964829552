"""The pages that people read, and the forms on them."""

from flask import Blueprint

blueprint = Blueprint("pages", __name__)


@blueprint.get("/")
def home() -> str:
    from flask import render_template

    return render_template("base.html")
