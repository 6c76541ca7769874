"""Language tags, as people and programs write them."""

from functools import cache


@cache
def language_code(tag: str) -> str | None:
    """One code for all the tags of a language, to compare them by: `fr` for `fr-CA`, `FR`, `fra`
    and `fre`. None if the tag names no language."""
    import langcodes

    if not langcodes.tag_is_valid(tag):
        return None
    code = langcodes.get(tag).prefer_macrolanguage().language
    return "no" if code == "nb" else code  # Bokmål is what crawls and most people call Norwegian


def language_name(tag: str) -> str:
    """A language as messages show it: `French (fr)`."""
    import langcodes

    code = language_code(tag)
    return f"{langcodes.get(code).display_name()} ({code})" if code else tag
