"""Pegasus DAX workflows, versions 2 and 3, whose jobs carry runtimes."""

from agsa.formats.contents import Notes, Tasks
from agsa.formats.documents import Element, xml_elements
from agsa.formats.files import File, shown
from agsa.formats.options import TaskOptions
from agsa.formats.workflows import Dependencies, Job, tasks_of

JOB_TAGS = ("job", "dag", "dax")  # the last two are sub-workflows


def read(file: File, options: TaskOptions) -> Tasks:
    jobs: list[Job] = []
    dependencies: Dependencies = {}
    notes, sub_workflows = Notes(), 0
    job = Job("", "")  # filled by the elements inside a job, which come before it
    for element in xml_elements(file, "adag"):
        parent = element.parent
        if parent is None:
            continue
        if element.tag in JOB_TAGS:
            job.place, job.id = element.place, element.need("id")
            job.runtime_s = _number(element, "runtime", element.get("runtime"), job.runtime_s)
            job.cores = _number(element, "cores", element.get("cores"), job.cores) or 1
            sub_workflows += element.tag != "job"
            jobs.append(job)
            job = Job("", "")
        elif parent.tag in JOB_TAGS:
            _describe(job, element)
        elif element.tag == "metadata" and parent.tag == "uses" and element.get("key") == "size":
            parent.attributes.setdefault("size", element.text)
        elif element.tag == "parent":
            dependencies[element.need("ref"), parent.need("ref")] = element.place
    notes.add("Sub-workflows, each run as one task", sub_workflows)
    return tasks_of(file.name, "dax", jobs, dependencies, notes)


def _describe(job: Job, element: Element) -> None:
    """Add to a job what one of its inner elements says."""
    if element.tag == "uses":
        name, link = element.need("file", "name"), (element.get("link") or "").lower()
        size = _number(element, "size", element.get("size"), None)
        if link in ("input", "inout"):
            job.inputs[name] = size
        if link in ("output", "inout"):
            job.outputs[name] = size
    elif element.tag in ("profile", "metadata"):
        key = element.get("key")
        if key in ("runtime", "job.runtime"):
            job.runtime_s = _number(element, "runtime", element.text, None)
        elif key == "cores":
            job.cores = _number(element, "cores", element.text, None) or 1


def _number(element: Element, what: str, text: str | None, default: float | None) -> float | None:
    try:
        return float(text) if text else default
    except ValueError:
        element.fail(f"has the {what} {shown(text)}, which is not a number.")
