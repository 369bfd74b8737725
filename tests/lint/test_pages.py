"""Pages as targets: reStructuredText and Markdown."""


def test_a_page_runs_the_setup_of_the_files_that_it_includes(project, found):
    project(
        {
            "docs/conf.py": "",
            "docs/shared.inc": ".. include:: deeper.inc\n",
            "docs/deeper.inc": ".. include:: shared.inc\n\n.. testsetup:: *\n\n   width = 3\n",
            "docs/guide/right.rst": ".. include:: /shared.inc\n\n>>> width\n3\n",
            "docs/guide/wrong.rst": ".. include:: ../shared.inc\n\n>>> width\n4\n",
        }
    )
    assert found("docs") == [("EXA101", "docs/guide/wrong.rst", 4)]
