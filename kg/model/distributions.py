"""The Python distributions that an import name may stand for."""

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
    re2=google-re2  socks=pysocks  speech_recognition=speechrecognition  storages=django-storages
    strawberry=strawberry-graphql  telegram=python-telegram-bot  umap=umap-learn  usb=pyusb
    vcr=vcrpy  websocket=websocket-client  win32api=pywin32  win32com=pywin32  win32con=pywin32
    win32file=pywin32  wx=wxpython  xdist=pytest-xdist  Xlib=python-xlib  yaml=pyyaml  zmq=pyzmq
    axes=django-axes  anymail=django-anymail  constance=django-constance  guardian=django-guardian
    import_export=django-import-export  model_utils=django-model-utils  mptt=django-mptt
    oauth2_provider=django-oauth-toolkit  phonenumber_field=django-phonenumber-field
    simple_history=django-simple-history  taggit=django-taggit  pythonjsonlogger=python-json-logger
    pydispatch=pydispatcher  enchant=pyenchant  elftools=pyelftools
"""
DISTRIBUTIONS = {row.partition("=")[0]: row.partition("=")[2].split(",") for row in _TABLE.split()}


def spellings(import_name: str) -> list[str]:
    """The usual ways to name a distribution after its import."""
    return [name.format(import_name) for name in ("python-{}", "py-{}", "{}-python", "{}-py", "{}-binary")]
