"""JaCoCo's XML report, as Maven and Gradle write it."""

from xml.etree.ElementTree import Element

from kg.oracles.report import Lines, Report, add_lines, line_number, was_hit


def read(root: Element) -> Report:
    ran: Lines = {}
    statements: Lines = {}
    entered: Lines = {}
    for package in root.iter("package"):
        folder = f"{package.get('name', '')}/".lstrip("/")
        for file in package.iterfind("sourcefile"):
            path = folder + file.get("name", "")
            for line in file.iterfind("line"):
                bit = 1 << line_number(line.get("nr"))
                add_lines(statements, {path: bit})
                add_lines(ran, {path: bit if was_hit(line.get("ci", "0")) else 0})
        for class_ in package.iterfind("class[@sourcefilename]"):
            for method in class_.iterfind("method[@line]"):
                counter = method.find("counter[@type='METHOD']")
                if counter is not None and was_hit(counter.get("covered")):
                    path = folder + class_.get("sourcefilename", "")
                    add_lines(entered, {path: 1 << line_number(method.get("line"))})
    # JaCoCo adds each run to the earlier ones, so the report is as old as its first.
    stamps = [session.get("start", "") for session in root.iterfind("sessioninfo")]
    times = [(float(stamp) + 1) / 1000 for stamp in stamps if stamp.isascii() and stamp.isdigit()]
    return Report("", (), {"": ran}, statements, entered, made_at=min(times, default=None))
