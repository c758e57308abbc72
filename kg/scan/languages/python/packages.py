"""Which distribution an outside import comes from. The installed environment is never consulted."""

import sys

from kg.model import names
from kg.scan.project import Project

# In some Python 3 versions only, so that the answer does not depend on the one that runs kg.
_SOMETIMES_STANDARD = frozenset(
    """aifc annotationlib asynchat asyncore audioop binhex cgi cgitb chunk compression crypt distutils
    dummy_threading formatter fpectl imghdr imp lib2to3 macpath macurl2path mailcap msilib nis nntplib
    ossaudiodev parser pipes profiling smtpd sndhdr spwd sre_compile sre_constants sre_parse sunau symbol
    telnetlib test uu xdrlib _dummy_thread _interpreters _typeshed""".split()  # noqa: SIM905
)
_ALWAYS_STANDARD = (sys.stdlib_module_names | {"__main__"}) - _SOMETIMES_STANDARD

# Import names that differ from their distribution's. The first is taken unless another is declared.
_TABLE = """
    allauth=django-allauth  apiclient=google-api-python-client  argon2=argon2-cffi  attr=attrs
    airflow=apache-airflow  Bio=biopython  bs4=beautifulsoup4  bson=pymongo,bson  cairo=pycairo
    corsheaders=django-cors-headers  crispy_forms=django-crispy-forms  Crypto=pycryptodome,pycrypto
    Cryptodome=pycryptodomex  dateutil=python-dateutil  debug_toolbar=django-debug-toolbar
    cv2=opencv-python,opencv-python-headless,opencv-contrib-python,opencv-contrib-python-headless
    decouple=python-decouple  discord=discord-py,py-cord  django_filters=django-filter  dns=dnspython
    docx=python-docx  dotenv=python-dotenv  engineio=python-engineio  environ=django-environ
    factory=factory-boy  faiss=faiss-cpu,faiss-gpu  fitz=pymupdf  gi=pygobject  git=gitpython
    github=pygithub  gitlab=python-gitlab  google.api_core=google-api-core  google.auth=google-auth
    google.oauth2=google-auth  google.protobuf=protobuf  google.rpc=googleapis-common-protos
    googleapiclient=google-api-python-client  graphql=graphql-core  gridfs=pymongo  grpc=grpcio
    grpc_tools=grpcio-tools  haiku=dm-haiku  hydra=hydra-core  imblearn=imbalanced-learn
    importlinter=import-linter  jose=python-jose  jwt=pyjwt  kafka=kafka-python  ldap=python-ldap
    magic=python-magic  markdown_it=markdown-it-py  memcache=python-memcached  mpl_toolkits=matplotlib
    multipart=python-multipart,multipart  mysql=mysql-connector-python  MySQLdb=mysqlclient  nacl=pynacl
    OpenGL=pyopengl  OpenSSL=pyopenssl  opentelemetry=opentelemetry-api  osgeo=gdal  paho=paho-mqtt
    opentelemetry.sdk=opentelemetry-sdk  PIL=pillow  pkg_resources=setuptools  pptx=python-pptx
    psycopg2=psycopg2,psycopg2-binary  pylab=matplotlib  pythoncom=pywin32  pywintypes=pywin32
    pywt=pywavelets  _pytest=pytest  rest_framework=djangorestframework  serial=pyserial
    rest_framework_simplejwt=djangorestframework-simplejwt  skimage=scikit-image  sklearn=scikit-learn
    slugify=python-slugify  snowflake.connector=snowflake-connector-python  socketio=python-socketio
    socks=pysocks  speech_recognition=speechrecognition  storages=django-storages
    strawberry=strawberry-graphql  telegram=python-telegram-bot  umap=umap-learn  usb=pyusb
    vcr=vcrpy  websocket=websocket-client  win32api=pywin32  win32com=pywin32  win32con=pywin32
    win32file=pywin32  wx=wxpython  xdist=pytest-xdist  Xlib=python-xlib  yaml=pyyaml  zmq=pyzmq
    axes=django-axes  anymail=django-anymail  constance=django-constance  guardian=django-guardian
    import_export=django-import-export  model_utils=django-model-utils  mptt=django-mptt
    oauth2_provider=django-oauth-toolkit  phonenumber_field=django-phonenumber-field
    simple_history=django-simple-history  taggit=django-taggit  pythonjsonlogger=python-json-logger
    pydispatch=pydispatcher  enchant=pyenchant  elftools=pyelftools
"""
_DISTRIBUTIONS = {row.partition("=")[0]: row.partition("=")[2].split(",") for row in _TABLE.split()}

# Namespaces that many distributions share, and how many parts of an import name one of them.
_SHARED = {
    **dict.fromkeys(
        ("azure", "backports", "google", "jaraco", "opentelemetry", "ruamel", "sphinxcontrib", "zope"), 2
    ),
    **dict.fromkeys(("google.cloud", "azure.storage", "azure.mgmt", "azure.keyvault", "azure.ai"), 3),
}
_SPELLINGS = ("python-{}", "py-{}", "{}-python", "{}-py", "{}-binary")


def normalised(distribution: str) -> str:
    return names.package("pypi", distribution).name.removeprefix("pkg:pypi/")


def declaration_key(distribution: str) -> str:
    """What a manifest puts in `Parsed.declares` for each of its dependencies."""
    return f"pypi:{normalised(distribution)}"


def dotted_key(distribution: str) -> str:
    """Likewise, for a dependency whose name has a dot, and so lives in a shared namespace."""
    return f"pypi dotted:{normalised(distribution)}"


def is_always_standard(top: str) -> bool:
    return top in _ALWAYS_STANDARD


def is_standard(top: str) -> bool:
    return top in _ALWAYS_STANDARD or top in _SOMETIMES_STANDARD


def is_known(dotted: str, project: Project) -> bool:
    """Whether something other than a local file's name vouches for an import."""
    top = dotted.partition(".")[0]
    if top in _ALWAYS_STANDARD or top in _DISTRIBUTIONS or (top in _SHARED and top != dotted):
        return True
    return bool(project.declaring(f"pypi:{distribution(dotted, project)}"))


def distribution(dotted: str, project: Project) -> str:
    """The normalised name, or "" for the standard library."""
    parts = tuple(dotted.split(".", 3)[:3])
    if parts[0] in _ALWAYS_STANDARD:
        return ""
    return project.memo(("python distribution", parts), lambda: _distribution(parts, project), "")


def _distribution(parts: tuple[str, ...], project: Project) -> str:
    top, pair = parts[0], ".".join(parts[:2])
    if is_standard(top):  # unless a backport of that very name is declared
        return normalised(top) if project.declaring(declaration_key(top)) else ""
    usual = _DISTRIBUTIONS.get(pair) or _DISTRIBUTIONS.get(top) or []
    shared = "-".join(parts[: _SHARED.get(pair) or _SHARED.get(top, 1)]).removesuffix("_v1")
    candidates = [*usual, shared, *(spelling.format(top) for spelling in _SPELLINGS)]
    # `flask.session` is not Flask-Session, but `acme.core` is the distribution that is typed so.
    if top in _SHARED or project.declaring(dotted_key(pair)):
        candidates = ["-".join(parts), *(["-".join(parts[:2])] if len(parts) > 2 else []), *candidates]
    declared = (name for name in candidates if project.declaring(declaration_key(name)))
    return normalised(next(declared, usual[0] if usual else shared))
